"""The vectors of triggers that go by meaning, kept with their rules so that each is embedded once."""

from collections.abc import Iterator
from contextlib import suppress

from naturali.embeddings import EmbedderUnavailable
from wiki.engine.encoder import Encoder, Matrix, pack
from wiki.kinds.trigger import MeaningTrigger
from wiki.models import ProceduralRule
from wiki.runtime.encoding import load_encoder

_VECTOR_COLUMNS = ["vectors", "vectors_key"]


def embed_rule(rule_id: str) -> None:
    """Queued when a semantic rule is saved, so that a large import does not fall on the next turn."""
    rule = ProceduralRule.objects.filter(pk=rule_id).first()
    if rule is None:
        return
    trigger, encoder = rule.spec.trigger, load_encoder()
    if encoder is None or not isinstance(trigger, MeaningTrigger):
        return
    with suppress(EmbedderUnavailable):
        if _refresh_vectors(rule, trigger, encoder):
            save_vectors([rule])


def read_vectors(
    triggers: dict[str, MeaningTrigger], encoder: Encoder, unsaved: list[ProceduralRule]
) -> Iterator[tuple[str, Matrix]]:
    """By rule id. The rows that had to be embedded are added to `unsaved`, for `save_vectors`."""
    for row in ProceduralRule.objects.filter(pk__in=list(triggers)).only(*_VECTOR_COLUMNS):
        if _refresh_vectors(row, triggers[row.pk], encoder):
            unsaved.append(row)
        yield row.pk, encoder.unpack(row.vectors or b"")


def save_vectors(rows: list[ProceduralRule]) -> None:
    ProceduralRule.objects.bulk_update(rows, _VECTOR_COLUMNS, batch_size=100)


def _refresh_vectors(row: ProceduralRule, trigger: MeaningTrigger, encoder: Encoder) -> bool:
    """Whether they were stale. Their key is saved with them, so a late write does no harm."""
    key = encoder.key_of(trigger)
    if row.vectors_key == key:
        return False
    row.vectors, row.vectors_key = pack(encoder.encode_trigger(trigger)), key
    return True
