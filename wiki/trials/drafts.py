"""A rule that is not saved, or not as it now is, beside the project's active rules."""

from dataclasses import replace

from naturali.embeddings import EmbedderUnavailable
from wiki.engine import overlaps
from wiki.engine.encoder import Encoder, Matrix
from wiki.engine.ruleset import RuleSet
from wiki.engine.spec import RuleSpec
from wiki.kinds.trigger import MeaningTrigger
from wiki.runtime.encoding import load_encoder
from wiki.runtime.rulesets import load_rules

DRAFT_ID = "draft"


def with_an_id(draft: RuleSpec) -> RuleSpec:
    return replace(draft, id=draft.id or DRAFT_ID)


def find_overlaps(project_id: str, draft: RuleSpec) -> list[overlaps.Overlap]:
    encoder = load_encoder()
    rules, draft = load_rules(project_id, encoder), with_an_id(draft)
    return overlaps.find_overlaps(rules, draft, _vectors_of(draft, rules, encoder))


def rules_with(project_id: str, draft: RuleSpec, encoder: Encoder | None) -> tuple[RuleSet, RuleSpec]:
    """The project's active rules as they would be with the draft saved, and the draft with an id."""
    rules, draft = load_rules(project_id, encoder), with_an_id(draft)
    return rules.with_rule(draft, _vectors_of(draft, rules, encoder)), draft


def _vectors_of(draft: RuleSpec, rules: RuleSet, encoder: Encoder | None) -> Matrix | None:
    if encoder is None or not isinstance(draft.trigger, MeaningTrigger):
        return None
    if draft.id in rules.vectors and rules.rules[draft.id].trigger == draft.trigger:
        return rules.vectors[draft.id]
    try:
        return encoder.encode_trigger(draft.trigger)
    except EmbedderUnavailable:
        return None
