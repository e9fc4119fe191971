"""Which rule gives way when two disagree."""

from collections.abc import Hashable, Iterable

from wiki.engine.spec import PRIORITIES, RuleSpec
from wiki.engine.text import fingerprint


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
    overridden: dict[str, RuleSpec] = {}
    winners: dict[Hashable, list[RuleSpec]] = {}  # by whatever could link them to a loser, to avoid n² pairs
    in_order = sorted(fired, key=lambda rule: -rank(rule))
    for at, rule in enumerate([*in_order, *others]):
        if not winners and at >= len(in_order):
            break
        links = [link for link in (rule.trigger.conflict_key, rule.id, *rule.conflicts_with) if link]
        linked = (higher for link in links for higher in winners.get(link, ()))
        if winner := max((higher for higher in linked if overrides(higher, rule)), key=rank, default=None):
            overridden[rule.id] = winner
        elif at < len(in_order) and rule.priority != "low":
            for link in links:
                winners.setdefault(link, []).append(rule)
    return overridden
