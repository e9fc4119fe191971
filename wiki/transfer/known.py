"""The rules that a project has, or has had, as an import needs to recognise them."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.core.crypto import digest
from naturali.core.text import canonical_json
from wiki.engine.spec import RuleSpec, read_rule
from wiki.engine.strict import SpecError
from wiki.fingerprints import fingerprint_of
from wiki.models import Page, ProceduralRule, Revision
from wiki.transfer.entries import Entry

# Of several rules that a line has been, the one that says most about it comes first.
_ORDER = (Page.Status.ACTIVE, Page.Status.INACTIVE, Page.Status.DELETED, Page.Status.SUPERSEDED)


class Known(NamedTuple):
    id: str
    title: str
    status: str
    fingerprint: str
    import_key: str
    successor_id: str | None


def import_key(entry: Entry, spec: RuleSpec) -> str:
    """Equal for the same words and scope, whichever tools were known when they were read."""
    words = " ".join(entry.text.casefold().split()).rstrip(".")
    if not words:
        return ""
    return digest(canonical_json([words, dict(entry.fields), spec.scope.to_json()]))


class KnownRules:
    def __init__(self, actor: Actor) -> None:
        own = ProceduralRule.with_deleted.filter(project_id=actor.project_id)
        rows = own | ProceduralRule.with_deleted.filter(is_global=True, status=Page.Status.ACTIVE)
        columns = ("pk", "title", "status", "fingerprint", "import_key", "superseded_by_id")
        rules = sorted((Known(*row) for row in rows.values_list(*columns)), key=_rank)
        self.by_id = {rule.id: rule for rule in rules}
        self._by_key: dict[str, Known] = {}
        for rule in rules:
            self._by_key.setdefault(rule.fingerprint, rule)
            self._by_key.setdefault(rule.import_key, rule)
        edited = own.filter(version__gt=1).values("pk")
        for id, fields in visible(Revision, actor).filter(page__in=edited).values_list("page_id", "rule"):
            with suppress(SpecError):
                self._by_key.setdefault(fingerprint_of(read_rule(fields)), self.by_id[id])

    def find(self, keys: Iterable[str]) -> Known | None:
        """The rule that has one of these fingerprints or import keys, or had it before an edit."""
        found = [self._by_key[key] for key in keys if key and key in self._by_key]
        return min(found, key=_rank, default=None)

    def current_id(self, rule: Known) -> str | None:
        """What a link to this rule should point at."""
        while rule.successor_id in self.by_id:
            rule = self.by_id[rule.successor_id]
        return rule.id if rule.status in Page.CURRENT else None


def _rank(rule: Known) -> int:
    return _ORDER.index(Page.Status(rule.status))
