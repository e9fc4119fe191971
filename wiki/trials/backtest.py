"""What rules would have done on past turns. The same functions judge a live turn."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from django.db.models import QuerySet

from naturali.turns.gaps import Gap
from naturali.turns.models import Generation
from naturali.turns.recorded import RecordedTurn, backtest_window, recorded_turns
from wiki.engine.following.occasions import Followed, Heard, SoFar, answer_in, follow_turn
from wiki.engine.gate import ALLOW, judge_watched_call
from wiki.engine.match import Match, match_turn
from wiki.engine.ruleset import RuleSet, has_vectors
from wiki.engine.semantic import SemanticIndex, topic_of
from wiki.engine.spec import RuleSpec
from wiki.kinds.check import Outcome
from wiki.kinds.trigger import MeaningTrigger
from wiki.runtime.encoding import load_encoder
from wiki.runtime.rulesets import load_rules
from wiki.runtime.turn_vectors import StoredVectors
from wiki.trials.drafts import rules_with, with_an_id
from wiki.trials.findings import Backtest, Finding
from wiki.trials.following import Follow, fire_on_messages, into_threads
from wiki.trials.replies import fire_on_replies, with_its_reply

Thread = Sequence[RecordedTurn]

DEFAULT_LIMIT = 10_000
MAX_FINDINGS = 1000
PROGRESS_STEP = 1000  # turns


def backtest_rule(
    project_id: str,
    draft: RuleSpec,
    *,
    agent_id: str = "",
    since: datetime | None = None,
    limit: int = DEFAULT_LIMIT,
) -> Backtest:
    """A saved rule or a draft, on the newest `limit` turns. Findings that need a look come first."""
    window = backtest_window(project_id, agent_id=agent_id, since=since)[:limit]
    turns = list(recorded_turns(project_id, window, with_calls=draft.reads_calls))
    return _backtest(project_id, draft, window, turns)


def backtest_rules(project_id: str, drafts: Sequence[RuleSpec]) -> list[Backtest]:
    """Each on its own, with the turns read once."""
    if not drafts:
        return []
    window = backtest_window(project_id)[:DEFAULT_LIMIT]
    turns = list(recorded_turns(project_id, window, with_calls=any(draft.reads_calls for draft in drafts)))
    return [_backtest(project_id, draft, window, turns) for draft in drafts]


def _backtest(
    project_id: str, draft: RuleSpec, window: QuerySet[Generation], turns: Sequence[RecordedTurn]
) -> Backtest:
    result = Backtest(turns=len(turns), uncaptured_turns=_uncaptured(turns))
    if draft.trigger.reads_message:
        findings, result.unjudged_turns = _find_among_others(project_id, draft, window, turns)
    else:
        alone = RuleSet([with_an_id(draft)], {})
        findings = [finding for turn in turns for finding in _replay(alone, [turn], None)]
    for finding in findings:
        result.count(finding)
    findings.sort(key=lambda finding: (finding.verdict != "ignored", finding.effect == ALLOW))
    result.findings = findings[:MAX_FINDINGS]
    return result


@dataclass(frozen=True, slots=True)
class Progress:
    done: int
    turns: int
    rules: Mapping[str, RuleSpec]
    results: Mapping[str, Backtest]  # by rule id, without findings


def backtest_every_rule(project_id: str) -> Iterator[Progress]:
    """The counts so far for each active rule, ever more complete, from one pass over the newest turns."""
    encoder = load_encoder()
    rules = load_rules(project_id, encoder)
    if not any(rule.trigger.reads_message for rule in rules.rules.values()):
        encoder = None  # no turn's vectors are needed
    window = backtest_window(project_id)[:DEFAULT_LIMIT]
    turns = list(recorded_turns(project_id, window))
    vectors = StoredVectors(project_id, window, encoder)
    results = {id: Backtest() for id in rules.rules}
    done = uncaptured = 0
    for batch in _batches(into_threads(turns)):
        for thread in batch:
            for finding in _replay(rules, thread, vectors):
                results[finding.rule.id].count(finding)
            done += len(thread)
            uncaptured += _uncaptured(thread)
        for id, result in results.items():
            result.turns, result.uncaptured_turns = done, uncaptured
            if has_vectors(rules.vectors, id):
                result.unjudged_turns = vectors.missing
            elif isinstance(rules.rules[id].trigger, MeaningTrigger):
                result.unjudged_turns = done
        yield Progress(done, len(turns), rules.rules, results)
    vectors.save()


def _uncaptured(turns: Sequence[RecordedTurn]) -> int:
    return sum(turn.facts.gap == Gap.CONTENT for turn in turns)


def _batches(threads: Sequence[Thread]) -> Iterator[list[Thread]]:
    """Whole conversations, about `PROGRESS_STEP` turns at a time. There is one even without turns."""
    batch: list[Thread] = []
    size = 0
    for thread in threads:
        if size >= PROGRESS_STEP:
            yield batch
            batch, size = [], 0
        batch.append(thread)
        size += len(thread)
    yield batch


def _find_among_others(
    project_id: str, draft: RuleSpec, window: QuerySet[Generation], turns: Sequence[RecordedTurn]
) -> tuple[list[Finding], int]:
    """The findings of a rule that messages fire, and the number of turns that could not be judged.

    The project's other rules take part as they would in a turn: as rivals, and as signs of a new topic.
    """
    encoder = load_encoder()
    every, draft = rules_with(project_id, draft, encoder)
    by_meaning = isinstance(draft.trigger, MeaningTrigger)
    if by_meaning and not has_vectors(every.vectors, draft.id):
        return [], len(turns)
    vectors = StoredVectors(project_id, window, encoder)
    follow = (_follow_among_rivals if by_meaning else _follow_alone)(draft, every, vectors)
    findings = [finding for thread in into_threads(turns) for finding in fire_on_messages(thread, follow)]
    vectors.save()
    return findings, vectors.missing if by_meaning else 0


def _follow_alone(draft: RuleSpec, every: RuleSet, vectors: StoredVectors) -> Follow:
    """Words fire a rule whatever else fires, so the others are matched only where they could end its occasion."""
    alone = RuleSet([draft], {})

    def follow(turn: RecordedTurn, so_far: SoFar) -> Followed:
        heard = _heard(turn, vectors)
        return follow_turn(
            alone, turn.facts, heard, so_far, partial(match_turn, every, turn.facts, heard.parts)
        )

    return follow


def _follow_among_rivals(draft: RuleSpec, every: RuleSet, vectors: StoredVectors) -> Follow:
    may_fire = _first_look(draft, every)

    def follow(turn: RecordedTurn, so_far: SoFar) -> Followed:
        heard = _heard(turn, vectors)
        if not (so_far.occasions or may_fire(turn, heard) or answer_in(turn.facts.message, so_far)):
            return Followed(Match([]), so_far.turns + 1)
        return follow_turn(every, turn.facts, heard, so_far).only(draft.id)

    return follow


def _first_look(draft: RuleSpec, every: RuleSet) -> Callable[[RecordedTurn, Heard], bool]:
    """Whether the draft would fire with no rival, which spares most turns the contest."""
    if draft.trigger.list_titles:
        return lambda *_: True
    semantic = (rule for rule in every.rules.values() if has_vectors(every.vectors, rule.id))
    twins = SemanticIndex([rule for rule in semantic if topic_of(rule) == topic_of(draft)], every.vectors)
    return lambda turn, heard: heard.parts is not None and twins.could_fire(turn.facts.message, heard.parts)


def _heard(turn: RecordedTurn, vectors: StoredVectors | None) -> Heard:
    is_new = bool(turn.facts.new_input)
    return Heard(vectors.of(turn), vectors.answer_of(turn), is_new) if vectors else Heard(is_new=is_new)


def _replay(rules: RuleSet, thread: Thread, vectors: StoredVectors | None) -> Iterator[Finding]:
    yield from fire_on_messages(
        thread, lambda turn, so_far: follow_turn(rules, turn.facts, _heard(turn, vectors), so_far)
    )
    for turn in thread:
        yield from fire_on_replies(rules, turn)
        if turn.attempts:
            yield from _replay_calls(rules, turn)


def _replay_calls(rules: RuleSet, turn: RecordedTurn) -> Iterator[Finding]:
    scopes = rules.scopes_for(turn.facts)
    for attempt in turn.attempts:
        watching = [rule for scope in scopes for rule in scope.watching(attempt.name)]
        if not watching:
            continue  # which spares describing most calls
        call = turn.describe(attempt)
        for rule in watching:
            if firing := judge_watched_call(rule, call, turn.facts):
                outcome, index = firing.outcome or Outcome(None, firing.matched), attempt.message_index
                on_call = Finding(
                    turn, rule, index, outcome.verdict, outcome.evidence, attempt, firing.effect
                )
                yield on_call if firing.outcome else with_its_reply(on_call)
