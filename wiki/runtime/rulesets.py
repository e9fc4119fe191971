"""Each project's active rules, compiled once per process and kept until the database says otherwise."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from django.db.models import QuerySet

from naturali.embeddings import EmbedderUnavailable, Vector, get_embedder
from wiki.engine.encoder import Encoder, Matrix, encoder_for, pack
from wiki.engine.ruleset import RuleSet
from wiki.engine.spec import RuleSpec
from wiki.kinds.trigger import MeaningTrigger
from wiki.models import ProceduralRule, RuleSetVersion

MAX_PROJECTS = 200
_BATCH = 500
_VECTOR_COLUMNS = ["vectors", "vectors_key"]


@dataclass(frozen=True, slots=True)
class _Compiled:
    rules: RuleSet = field(default_factory=lambda: RuleSet([], {}))
    tokens: frozenset[str] | None = None
    encoder_id: str = ""  # of the vectors in `rules`
    fully_encoded: bool = False

    def serves(self, tokens: frozenset[str], encoder: Encoder | None) -> bool:
        return tokens == self.tokens and (
            not encoder or (self.fully_encoded and encoder.id == self.encoder_id)
        )


@dataclass(slots=True)
class _Slot:
    compiled: _Compiled = field(default_factory=_Compiled)
    embedding: threading.Lock = field(default_factory=threading.Lock)


_slots: OrderedDict[str, _Slot] = OrderedDict()
_slots_lock = threading.Lock()


def load_encoder() -> Encoder | None:
    try:
        return encoder_for(get_embedder())
    except EmbedderUnavailable:
        return None


def encode_message(
    encoder: Encoder | None, message: str, embed: Callable[[str], Vector] | None = None
) -> Matrix | None:
    """None if the embedder is unavailable."""
    with suppress(EmbedderUnavailable):
        return encoder.encode_message(message, embed) if encoder else None
    return None


def load_rules(project_id: str, encoder: Encoder | None = None) -> RuleSet:
    """One query, unless a rule has changed. In a transaction, pass no encoder: nothing is embedded then."""
    tokens = frozenset(_tokens_of(project_id))
    slot = _slot_of(project_id)
    if (compiled := slot.compiled).serves(tokens, encoder):
        return compiled.rules
    if encoder is None:
        slot.compiled = compiled = _compile(project_id, tokens, compiled, None, [])
        return compiled.rules
    unsaved: list[ProceduralRule] = []
    with slot.embedding:  # turns that arrive together embed new rules once
        if not (compiled := slot.compiled).serves(tokens, encoder):
            slot.compiled = compiled = _compile(project_id, tokens, compiled, encoder, unsaved)
    ProceduralRule.objects.bulk_update(unsaved, _VECTOR_COLUMNS, batch_size=100)
    return compiled.rules


def embed_rule(rule_id: str) -> None:
    """Queued when a semantic rule is saved, so that a large import does not fall on the next turn."""
    rule = ProceduralRule.objects.filter(pk=rule_id).first()
    if rule and isinstance(trigger := rule.spec.trigger, MeaningTrigger) and (encoder := load_encoder()):
        with suppress(EmbedderUnavailable):
            if _refresh_vectors(rule, trigger, encoder):
                ProceduralRule.objects.bulk_update([rule], _VECTOR_COLUMNS)


def _tokens_of(project_id: str) -> QuerySet[RuleSetVersion, str]:
    versions = RuleSetVersion.objects.filter(key__in=[project_id, RuleSetVersion.GLOBAL])
    return versions.values_list("token", flat=True)


def _slot_of(project_id: str) -> _Slot:
    with _slots_lock:
        slot = _slots.setdefault(project_id, _Slot())
        _slots.move_to_end(project_id)
        if len(_slots) > MAX_PROJECTS:
            _slots.popitem(last=False)
    return slot


def _compile(
    project_id: str,
    tokens: frozenset[str],
    old: _Compiled,
    encoder: Encoder | None,
    unsaved: list[ProceduralRule],
) -> _Compiled:
    specs = _read_specs(project_id, old.rules)
    encoder_id = encoder.id if encoder else old.encoder_id
    known = old.rules.vectors if encoder_id == old.encoder_id else {}
    vectors = {
        s.id: known[s.id] for s in specs if s.id in known and s.trigger == old.rules.rules[s.id].trigger
    }
    wanted = {s.id: s.trigger for s in specs if isinstance(s.trigger, MeaningTrigger) and s.id not in vectors}
    if encoder:
        with suppress(EmbedderUnavailable):  # the rest stay unjudged, and the next turn tries again
            vectors.update(_read_vectors(wanted, encoder, unsaved))
    return _Compiled(RuleSet(specs, vectors, old.rules), tokens, encoder_id, wanted.keys() <= vectors.keys())


def _read_specs(project_id: str, old: RuleSet) -> list[RuleSpec]:
    active = ProceduralRule.objects.filter(status=ProceduralRule.Status.ACTIVE)
    versions = dict(active.filter(project_id=project_id).values_list("id", "version"))
    versions |= dict(active.filter(is_global=True).values_list("id", "version"))
    specs = {id: rule for id, rule in old.rules.items() if versions.get(id) == rule.version}
    for ids in _batches(list(versions.keys() - specs.keys())):
        specs |= {row.id: row.spec for row in active.filter(pk__in=ids).defer("vectors", "body")}
    return [specs[id] for id in sorted(specs)]


def _read_vectors(
    triggers: dict[str, MeaningTrigger], encoder: Encoder, unsaved: list[ProceduralRule]
) -> Iterator[tuple[str, Matrix]]:
    for ids in _batches(list(triggers)):
        for row in ProceduralRule.objects.filter(pk__in=ids).only(*_VECTOR_COLUMNS):
            if _refresh_vectors(row, triggers[row.pk], encoder):
                unsaved.append(row)
            yield row.pk, encoder.unpack(row.vectors or b"")


def _refresh_vectors(row: ProceduralRule, trigger: MeaningTrigger, encoder: Encoder) -> bool:
    """Whether they were stale. Their key is saved with them, so a late write does no harm."""
    key = encoder.key_of(trigger)
    if row.vectors_key == key:
        return False
    row.vectors, row.vectors_key = pack(encoder.encode_trigger(trigger)), key
    return True


def _batches(ids: Sequence[str]) -> Iterator[Sequence[str]]:
    return (ids[at : at + _BATCH] for at in range(0, len(ids), _BATCH))
