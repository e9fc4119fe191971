"""Each project's active rules, compiled once per process and kept until the database says otherwise."""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from naturali.core import sql
from naturali.embeddings import EmbedderUnavailable
from naturali.turns.turn import Turn
from wiki.engine.encoder import Encoder, Matrix
from wiki.engine.ruleset import RuleSet
from wiki.engine.spec import RuleSpec
from wiki.kinds.trigger import MeaningTrigger
from wiki.models import NamedList, ProceduralRule, RuleSetVersion
from wiki.runtime.rule_vectors import read_vectors, save_vectors

MAX_PROJECTS = 200
_BATCH = 500


@dataclass(frozen=True, slots=True)
class _Compiled:
    rules: RuleSet = field(default_factory=lambda: RuleSet([], {}))
    tokens: str | None = None
    encoder_id: str = ""  # of the vectors in `rules`
    fully_encoded: bool = False

    def serves(self, tokens: str, encoder: Encoder | None) -> bool:
        if tokens != self.tokens:
            return False
        if encoder is None:
            return True
        return self.fully_encoded and encoder.id == self.encoder_id


@dataclass(slots=True)
class _Slot:
    compiled: _Compiled = field(default_factory=_Compiled)
    embedding: threading.Lock = field(default_factory=threading.Lock)


_slots: OrderedDict[str, _Slot] = OrderedDict()
_slots_lock = threading.Lock()


def load_rules(project_id: str, encoder: Encoder | None = None) -> RuleSet:
    """One query, unless a rule or a list has changed. In a transaction, pass no encoder: nothing is embedded then."""
    return _rules_under(rule_tokens(project_id).ask(), project_id, encoder)


def rules_of(turn: Turn, encoder: Encoder | None = None) -> RuleSet:
    """`load_rules`, with one query from one of the turn's locks to the next."""
    return _rules_under(turn.found[rule_tokens(turn.project_id)], turn.project_id, encoder)


def rule_tokens(project_id: str) -> sql.LookUp:
    """A text that changes with any of the project's rules and lists, or the global ones."""
    statement = (
        """SELECT COALESCE(MIN(token) || MAX(token), '') FROM wiki_rulesetversion WHERE "key" IN (%s, %s)"""
    )
    return sql.LookUp(statement, (project_id, RuleSetVersion.GLOBAL))


def _rules_under(tokens: str, project_id: str, encoder: Encoder | None) -> RuleSet:
    slot = _slot_of(project_id)
    compiled = slot.compiled  # read once, as another thread may replace it
    if compiled.serves(tokens, encoder):
        return compiled.rules
    if encoder is None:
        slot.compiled = compiled = _compile(project_id, tokens, compiled, None, [])
        return compiled.rules
    unsaved: list[ProceduralRule] = []
    with slot.embedding:  # turns that arrive together embed new rules once
        compiled = slot.compiled
        if not compiled.serves(tokens, encoder):
            slot.compiled = compiled = _compile(project_id, tokens, compiled, encoder, unsaved)
    save_vectors(unsaved)
    return compiled.rules


def has_newer_rule(project_id: str, tool_name: str, than: datetime) -> bool:
    """Whether a rule that may stop this tool's calls has been written or edited since."""
    ids = load_rules(project_id).ids_covering(tool_name)
    return ProceduralRule.objects.filter(pk__in=ids, updated_at__gt=than).exists()


def _slot_of(project_id: str) -> _Slot:
    with _slots_lock:
        slot = _slots.setdefault(project_id, _Slot())
        _slots.move_to_end(project_id)
        if len(_slots) > MAX_PROJECTS:
            _slots.popitem(last=False)
    return slot


def _compile(
    project_id: str,
    tokens: str,
    old: _Compiled,
    encoder: Encoder | None,
    unsaved: list[ProceduralRule],
) -> _Compiled:
    specs = _read_specs(project_id, old.rules)
    triggers = {rule.id: rule.trigger for rule in specs if isinstance(rule.trigger, MeaningTrigger)}
    encoder_id = encoder.id if encoder else old.encoder_id
    vectors = {}
    if encoder_id == old.encoder_id:
        vectors = _unchanged_vectors(triggers, old.rules)
    if encoder:
        missing = [id for id in triggers if id not in vectors]
        with suppress(EmbedderUnavailable):  # the rest stay unjudged, and the next turn tries again
            for ids in _batches(missing):
                vectors.update(read_vectors({id: triggers[id] for id in ids}, encoder, unsaved))
    fully_encoded = triggers.keys() <= vectors.keys()
    return _Compiled(RuleSet(specs, vectors, old.rules), tokens, encoder_id, fully_encoded)


def _unchanged_vectors(triggers: dict[str, MeaningTrigger], old: RuleSet) -> dict[str, Matrix]:
    return {id: rows for id, rows in old.vectors.items() if old.rules[id].trigger == triggers.get(id)}


def _read_specs(project_id: str, old: RuleSet) -> list[RuleSpec]:
    active = ProceduralRule.objects.filter(status=ProceduralRule.Status.ACTIVE)
    columns = ("id", "version", "project_id")
    rows = [
        *active.filter(project_id=project_id).values_list(*columns),
        *active.filter(is_global=True).values_list(*columns),
    ]
    versions = {id: version for id, version, _ in rows}
    specs = {id: rule for id, rule in old.rules.items() if versions.get(id) == rule.version}
    for ids in _batches(list(versions.keys() - specs.keys())):
        specs |= {row.id: row.bare_spec for row in active.filter(pk__in=ids).defer("vectors", "body")}
    specs |= _with_lists(specs, homes={id: home for id, _, home in rows})
    return [specs[id] for id in sorted(specs)]


def _with_lists(specs: dict[str, RuleSpec], homes: dict[str, str]) -> dict[str, RuleSpec]:
    """The rules that read lists, with today's names. A global rule reads those of its own project."""
    by_home: dict[str, list[RuleSpec]] = defaultdict(list)
    for rule in specs.values():
        if rule.list_titles:
            by_home[homes[rule.id]].append(rule)
    filled: dict[str, RuleSpec] = {}
    for home, rules in by_home.items():
        lists = NamedList.objects.for_rules(home, [title for rule in rules for title in rule.list_titles])
        filled |= {rule.id: rule.with_lists(lists) for rule in rules}
    return filled


def _batches(ids: Sequence[str]) -> Iterator[Sequence[str]]:
    return (ids[at : at + _BATCH] for at in range(0, len(ids), _BATCH))
