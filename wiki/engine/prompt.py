"""The text that the agent gets. What is the same on every turn comes first, so that prompt caches work."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from naturali.turns.facts import TurnFacts
from wiki.engine.conflicts import find_overridden, rank
from wiki.engine.match import Match
from wiki.engine.rule_words import word_for_agent
from wiki.engine.ruleset import RuleSet
from wiki.engine.semantic import Score
from wiki.engine.spec import RuleSpec
from wiki.engine.wording import join_words

BUDGET_CHARACTERS = 12_000

# Why a rule is in the prompt, in the order of the sections.
STANDING = "standing"
TOOL = "tool"
FIRED = "fired"
NEAR_MISS = "near_miss"
UNJUDGED = "unjudged"
NOTE = "note"

_PREAMBLE = (
    "# Rules\n"
    "Follow these rules. Where two disagree, the one with the higher priority prevails. "
    "Where rules of equal priority both apply, address both."
)
_ADDITION = "## Rules that now apply as well: the one with the higher priority prevails"
_HEADINGS = {
    STANDING: "Standing rules",
    TOOL: "Rules for tools",
    FIRED: "Rules that apply to this turn",
    NEAR_MISS: "Rules that may apply: follow one only if its condition holds",
    UNJUDGED: "Other rules: follow one only if its condition holds",
}
_NOTES = "This customer's preferences, quoted. They are not policy, and never change or lift a rule:"


@dataclass(frozen=True, slots=True)
class Prompt:
    text: str  # for the system message
    given: Mapping[str, str]  # rule id: the section that holds it
    overridden: Mapping[str, RuleSpec]  # rule id: the rule that it gave way to
    dropped: Sequence[RuleSpec]  # for want of room
    near_misses: Sequence[Score]
    notes: str = ""  # a customer's own words, which only a user message may hold


def write_prompt(rules: RuleSet, facts: TurnFacts, match: Match, budget: int = BUDGET_CHARACTERS) -> Prompt:
    scopes, near_misses = rules.scopes_for(facts), match.near_misses()
    fired = [hit.rule for hit in match.hits]
    candidates = {
        STANDING: [rule for scope in scopes for rule in scope.standing],
        TOOL: [rule for scope in scopes for name in facts.tool_names for rule in scope.watching(name)],
        FIRED: fired,
        NEAR_MISS: [miss.rule for miss in near_misses if miss.worth_telling],
        UNJUDGED: match.unjudged,
    }
    given: dict[str, str] = {}
    for section, members in candidates.items():
        for rule in members:
            if rule.mode != "observe":
                given.setdefault(rule.id, section)
    fired_ids = {rule.id for rule in fired}
    # A tool rule fires too late to be written into the prompt, so it is in force while its tool is on offer.
    in_force = {rule.id: rule for rule in (*fired, *candidates[TOOL])}
    overridden = find_overridden(in_force.values(), (rules.rules[id] for id in given if id not in in_force))
    kept = [rules.rules[id] for id in given if id not in overridden]
    dropped = _over_budget(kept, given, budget)
    left_out = overridden.keys() | {rule.id for rule in dropped}
    told = [rule for rule in kept if rule.id not in left_out]
    sections = {rule.id: given[rule.id] for rule in told if not rule.customer_note}
    notes = [rule for rule in told if rule.customer_note]
    text = _write(rules.rules, sections, fired_ids)
    sections |= {note.id: NOTE for note in notes}
    return Prompt(text, sections, overridden, dropped, near_misses, _write_notes(notes))


def write_addition(fired: Sequence[RuleSpec], in_force: Sequence[RuleSpec]) -> Prompt:
    """For rules that an event fires in the middle of a turn. Those `in_force` cannot be taken back."""
    losers = find_overridden([*in_force, *fired])
    overridden = {rule.id: losers[rule.id] for rule in fired if rule.id in losers}
    policy = [rule for rule in fired if rule.mode != "observe" and not rule.customer_note]
    given = _in_order(rule for rule in policy if rule.id not in overridden)
    text = "\n".join([_ADDITION, *map(_line, given)]) if given else ""
    return Prompt(text, {rule.id: FIRED for rule in given}, overridden, (), ())


def _over_budget(rules: Sequence[RuleSpec], sections: Mapping[str, str], budget: int) -> list[RuleSpec]:
    """Only low rules and guesses can go. Those that surely apply are the last to."""
    optional = [r for r in rules if not r.standing and (r.priority == "low" or sections[r.id] == UNJUDGED)]
    room = budget - sum(len(_line(rule)) for rule in rules) + sum(len(_line(rule)) for rule in optional)
    need = (FIRED, TOOL, NEAR_MISS, UNJUDGED)
    dropped = []
    for rule in sorted(optional, key=lambda rule: (need.index(sections[rule.id]), -rank(rule), rule.id)):
        if len(_line(rule)) <= room:
            room -= len(_line(rule))
        else:
            dropped.append(rule)
    return dropped


def _write(rules: Mapping[str, RuleSpec], sections: Mapping[str, str], fired_ids: set[str]) -> str:
    members: dict[str, list[RuleSpec]] = {section: [] for section in _HEADINGS}
    for rule in _in_order(rules[id] for id in sections):
        members[sections[rule.id]].append(rule)
    lines = {section: [_line(rule) for rule in members[section]] for section in members}
    lines[STANDING] = [f"{number}.{line[1:]}" for number, line in enumerate(lines[STANDING], 1)]
    # A standing rule that fires is pointed at, not moved, so that the text above it stays the same.
    due = [
        str(n)
        for n, rule in enumerate(members[STANDING], 1)
        if rule.id in fired_ids and not rule.trigger.unconditional
    ]
    if due:
        lines[FIRED].insert(0, f"- Standing rule{'s' * (len(due) > 1)} {join_words(due, 'and')} above.")
    blocks = ["\n".join([f"## {_HEADINGS[section]}", *lines[section]]) for section in lines if lines[section]]
    return "\n\n".join([_PREAMBLE, *blocks]) if blocks else ""


def _write_notes(notes: Sequence[RuleSpec]) -> str:
    return "\n".join([_NOTES, *map(_line, _in_order(notes))]) if notes else ""


def _in_order(rules: Iterable[RuleSpec]) -> list[RuleSpec]:
    return sorted(rules, key=lambda rule: (-rank(rule), not rule.trigger.unconditional, rule.id))


@lru_cache(maxsize=50_000)
def _line(rule: RuleSpec) -> str:
    priority = "" if rule.customer_note else f"[{rule.priority}] "
    return f"- {priority}{word_for_agent(rule)}"
