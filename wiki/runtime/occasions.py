"""The occasions that one turn hands to the next. They are kept in its rules step, as ids and turn numbers."""

from collections.abc import Sequence
from typing import Any

from naturali.turns.facts import TurnFacts
from naturali.turns.models import Generation
from naturali.turns.turn import Turn
from wiki.engine.encoder import Encoder, Matrix
from wiki.engine.following.occasions import Followed, Occasion, SoFar
from wiki.engine.following.supplied import Encode, follow_supplied
from wiki.engine.match import Hit
from wiki.engine.ruleset import RuleSet
from wiki.models import Firing
from wiki.selectors.firings import read_rules_step

_VECTORS = "generation__rule_vectors__"


def load_so_far(turn: Turn, rules: RuleSet, encoder: Encoder | None, encode: Encode) -> SoFar:
    """From the turn before, if we saw it. Else from the messages that came with this one."""
    generation, facts = turn.generation, turn.facts
    earlier = turn.series.exchanges[:-1]
    if previous := generation.previous:
        reply = earlier[-1].reply if earlier[1:] else turn.masker.reveal(previous.output_text)
        return SoFar(generation.number - 1, reply, _left_by(previous, generation, facts, rules, encoder))
    return follow_supplied(rules, facts, earlier, encode) if earlier else SoFar()


def describe_occasions(followed: Followed, firings: Sequence[Firing]) -> dict[str, Any]:
    """For the rules step. `firings` are those that the turn is about to save."""
    new_ids = {firing.rule_id: firing.id for firing in firings}
    ids = {each.rule.id: new_ids.get(each.rule.id, each.firing_id) for each in followed.occasions}
    described = {
        "in_force": [ids[each.rule.id] for each in followed.in_force],
        "met": [each.firing_id for each in followed.kept if each.is_met],
        "last_raised": {ids[each.rule.id]: each.raised for each in followed.occasions if ids[each.rule.id]},
    }
    return {name: value for name, value in described.items() if value}  # most turns have none


def _left_by(
    previous: Generation, turn: Generation, facts: TurnFacts, rules: RuleSet, encoder: Encoder | None
) -> list[Occasion]:
    if not any(scope.reads_messages for scope in rules.scopes_for(facts)):
        return []
    step = read_rules_step(previous)
    if not (raised := step.get("last_raised")):
        return []
    rows = Firing.objects.filter(pk__in=raised, project_id=turn.project_id).order_by("created_at")
    columns = ("id", "rule_id", "since_turn", "met_in", "live", "matched", "score")
    vectors = (f"{_VECTORS}embedder_id", f"{_VECTORS}answer", f"{_VECTORS}vectors")
    occasions = []
    for row in rows.values(*columns, *vectors):
        rule = rules.rules.get(row["rule_id"])
        if not (rule and rule.trigger.reads_message and rules.applies(rule, facts)):
            continue
        # A replay, or a live turn after imported ones, has a firing and a verdict of its own.
        is_ours = row["live"] == turn.is_live and not turn.door_traits.is_rerun
        occasion = Occasion(
            rule,
            since=row["since_turn"],
            raised=raised[row["id"]],
            topic=_topic_in(row, encoder),
            is_met=row["met_in"] == previous.id or row["id"] in step.get("met", ()),
            hit=None if is_ours else Hit(rule, row["matched"], row["score"]),
            firing_id=row["id"] if is_ours else "",
        )
        occasions.append(occasion)
    return occasions


def _topic_in(row: dict[str, Any], encoder: Encoder | None) -> Matrix | None:
    stored = row[f"{_VECTORS}answer"] or row[f"{_VECTORS}vectors"]
    if not (stored and encoder and encoder.id == row[f"{_VECTORS}embedder_id"]):
        return None
    return encoder.unpack(stored)[:1]
