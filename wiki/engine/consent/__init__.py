"""Whether what a customer wrote is a clear yes. What is not understood is no consent."""

from wiki.engine.consent.reading import is_clear_yes

__all__ = ["is_clear_yes"]
