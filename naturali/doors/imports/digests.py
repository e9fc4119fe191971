"""The digests by which an import knows a conversation again. That of a masked text takes the secret key."""

from collections.abc import Collection
from typing import Any, Self

from naturali.masking.detector import may_hold_any_kind
from naturali.masking.masker import Masker
from naturali.masking.stand_ins import forms_of, keyed


class Digests:
    """A project's kinds and the secret key may change, so a form that is stored already comes first."""

    def __init__(self, masker: Masker, stored: Collection[str] = ()) -> None:
        self.masker, self._stored = masker, stored
        self.passed_over: dict[str, None] = {}  # the forms under which an earlier import may have stored them

    @classmethod
    def plain(cls) -> Self:
        return cls(Masker("", []))

    def choose(self, digest: str, source: Any, *, prefix: str = "", length: int | None = None) -> str:
        """The form in which the plain `digest` of `source` is stored."""
        plain = (prefix + digest)[:length]
        holds_values = self.masker.mask(source) != source
        if not holds_values and not may_hold_any_kind(source):
            return plain
        forms = [(prefix + form)[:length] for form in forms_of(digest)]
        usual = (prefix + keyed(digest))[:length] if holds_values else plain
        chosen = next((form for form in forms if form in self._stored), usual)
        self.passed_over |= dict.fromkeys(form for form in forms if form != chosen)
        return chosen
