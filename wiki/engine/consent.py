"""Whether what a customer wrote is a clear yes."""

import re

from wiki.engine.text import fold

_YES = re.compile(r"(?:(?:yes|sure|ok|okay|go ahead|i confirm|please)[,.! ]*)+")


def is_clear_yes(message: str) -> bool:
    return _YES.fullmatch(fold(message).strip()) is not None
