"""Which existing rules would fire together with a draft, and what comes of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from wiki.engine import spec
from wiki.engine.checks import covers_tool
from wiki.engine.conflicts import in_conflict, marked_conflicting, overrides, rank, trigger_key
from wiki.engine.encoder import Matrix
from wiki.engine.keywords import find_phrase, read_words
from wiki.engine.ruleset import RuleSet
from wiki.engine.spec import RuleSpec, Scope
from wiki.engine.wording import describe_tools, quote

SIMILAR = 0.7  # between the centres of two semantic triggers
KINDS = ("marked", "same_trigger", "same_tool", "same_words", "similar")  # the most pressing first


@dataclass(frozen=True, slots=True)
class Overlap:
    rule: RuleSpec  # the other one
    kind: str
    winner: str  # "draft" or "other" if one keeps the other out of the prompt, else empty
    reason: str


def find_overlaps(rules: RuleSet, draft: RuleSpec, its_vectors: Matrix | None) -> list[Overlap]:
    vectors = {id: rows for id, rows in rules.vectors.items() if id != draft.id}
    vectors |= {} if its_vectors is None else {draft.id: its_vectors}
    found = []
    for other in rules.rules.values():
        comparable = other.id != draft.id and not other.customer_note and _may_meet(draft.scope, other.scope)
        if comparable and (link := _link(vectors, draft, other)):
            kind, how = link
            found.append(Overlap(other, kind, _winner(draft, other), f"{how} {_outcome(kind, draft, other)}"))
    return sorted(found, key=lambda overlap: (not overlap.winner, KINDS.index(overlap.kind)))


def describe_conflict(rule: RuleSpec, other: RuleSpec) -> str:
    """What comes of two active rules that are marked as conflicting, in the editor's words."""
    if not _may_meet(rule.scope, other.scope):
        return "Their scopes never meet, so neither gives way."
    return _outcome("marked", rule, other)


def _winner(draft: RuleSpec, other: RuleSpec) -> str:
    if overrides(draft, other):
        return "draft"
    return "other" if overrides(other, draft) else ""


def _may_meet(one: Scope, other: Scope) -> bool:
    pairs = [
        (getattr(one, name), getattr(other, name)) for name in ("agent_id", "role", "tenant", "end_user")
    ]
    return all(ours == theirs or not ours or not theirs for ours, theirs in pairs)


def _link(vectors: Mapping[str, Matrix], draft: RuleSpec, other: RuleSpec) -> tuple[str, str] | None:
    ours, theirs = draft.trigger, other.trigger
    if marked_conflicting(draft, other):
        return "marked", "They are marked as conflicting."
    if (key := trigger_key(ours)) and key == trigger_key(theirs):
        return "same_trigger", "They have the same trigger."
    if isinstance(ours, spec.ToolUse) and isinstance(theirs, spec.ToolUse):
        names = dict.fromkeys([*ours.tools, *theirs.tools])
        shared = [name for name in names if covers_tool(ours, name) and covers_tool(theirs, name)]
        return ("same_tool", f"Both watch calls to {describe_tools(shared)}.") if shared else None
    if phrase := _shared_phrase(ours, theirs) or _shared_phrase(theirs, ours):
        return "same_words", f"Both can fire on a message that mentions {quote(phrase)}."
    centres = [vectors[id][0] for id in (draft.id, other.id) if len(vectors.get(id, ()))]
    if len(centres) == 2 and centres[0] @ centres[1] >= SIMILAR:
        return "similar", "Their triggers are close in meaning."
    return None


def _shared_phrase(ours: spec.Trigger, theirs: spec.Trigger) -> str | None:
    if not isinstance(ours, spec.Keyword):
        return None
    if isinstance(theirs, spec.Keyword):
        return next((phrase for phrase in theirs.phrases if _find(phrase, ours.phrases)), None)
    return _find(theirs.text, ours.phrases) if isinstance(theirs, spec.Semantic) else None


def _find(text: str, phrases: tuple[str, ...]) -> str | None:
    """Comparing sets of words spares nearly every pair of rules the search."""
    words = _words_of(text)
    return find_phrase(text, phrases) if any(_words_of(phrase) <= words for phrase in phrases) else None


@lru_cache(maxsize=50_000)
def _words_of(text: str) -> frozenset[str]:
    return frozenset(read_words(text))


def _outcome(kind: str, draft: RuleSpec, other: RuleSpec) -> str:
    if overrides(draft, other):
        return f"This rule has the higher priority, so the other {_left_out(draft, other, 'this one')}"
    if overrides(other, draft):
        return f"The other rule has the higher priority, so this one {_left_out(other, draft, 'that one')}"
    if "observe" in (draft.mode, other.mode):
        return "A rule that only observes changes nothing for the other."
    if kind == "similar":
        return "The closer one fires, and the other goes to the agent as a near miss."
    if kind == "same_tool":
        return "Each judges the call, and the strictest result wins."
    if rank(draft) != rank(other):
        higher = "this one" if rank(draft) > rank(other) else "the other"
        return f"The agent gets both, and is told that {higher} prevails."
    if in_conflict(draft, other):
        return "Their priorities are equal, so the agent is asked to address both."
    return "The agent gets both."


def _left_out(winner: RuleSpec, loser: RuleSpec, name: str) -> str:
    when = f"{name}'s tool is on offer" if isinstance(winner.trigger, spec.ToolUse) else f"{name} fires"
    still = " It still stops calls." if loser.gates else ""
    return f"is left out of the prompt whenever {when}.{still}"
