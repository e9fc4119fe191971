"""Which rule gives way when two disagree."""

from collections.abc import Hashable, Iterable

from wiki.engine.spec import PRIORITIES, RuleSpec
from wiki.engine.text import fingerprint

_Winners = dict[Hashable, list[RuleSpec]]  # by each of their links, which spares comparing every pair


def rank(rule: RuleSpec) -> int:
    return PRIORITIES.index(rule.priority)


def marked_conflicting(one: RuleSpec, other: RuleSpec) -> bool:
    return other.id in one.conflicts_with or one.id in other.conflicts_with


def in_conflict(one: RuleSpec, other: RuleSpec) -> bool:
    if marked_conflicting(one, other):
        return True
    if other.id in one.compatible_with or one.id in other.compatible_with:
        return False
    key = one.trigger.conflict_key
    same_trigger = key is not None and key == other.trigger.conflict_key
    return same_trigger and fingerprint(one.action) != fingerprint(other.action)


def overrides(higher: RuleSpec, lower: RuleSpec) -> bool:
    """Whether `higher`, once it has fired, keeps `lower` out of the prompt."""
    if higher.mode == "observe" or higher.customer_note or lower.mode == "observe" or lower.tier == "core":
        return False
    return rank(higher) > rank(lower) and in_conflict(higher, lower)


def find_overridden(fired: Iterable[RuleSpec], others: Iterable[RuleSpec] = ()) -> dict[str, RuleSpec]:
    """The id of each rule that is left out, and the fired rule that overrides it."""
    overridden = {}
    winners: _Winners = {}
    for rule in sorted(fired, key=lambda rule: -rank(rule)):
        links = _links_of(rule)
        if winner := _winner_over(rule, links, winners):
            overridden[rule.id] = winner
        elif rule.priority != "low":
            for link in links:
                winners.setdefault(link, []).append(rule)
    if winners:
        for rule in others:
            if winner := _winner_over(rule, _links_of(rule), winners):
                overridden[rule.id] = winner
    return overridden


def _links_of(rule: RuleSpec) -> list[Hashable]:
    """Two rules can conflict only if they share one of these."""
    return [link for link in (rule.trigger.conflict_key, rule.id, *rule.conflicts_with) if link]


def _winner_over(rule: RuleSpec, links: list[Hashable], winners: _Winners) -> RuleSpec | None:
    over_it = [higher for link in links for higher in winners.get(link, ()) if overrides(higher, rule)]
    return max(over_it, key=rank) if over_it else None
