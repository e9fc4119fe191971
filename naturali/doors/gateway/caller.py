from dataclasses import dataclass


@dataclass(frozen=True)
class Caller:
    """Whom a request is for, from its `user` and its headers."""

    end_user: str = ""
    tenant: str = ""
    conversation: str = ""
