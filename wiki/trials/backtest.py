"""What rules would have done on past turns. The same functions judge a live turn."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from django.db.models import QuerySet

from naturali.turns.models import Generation
from naturali.turns.recorded import RecordedAttempt, RecordedTurn, backtest_window, recorded_turns
from wiki.engine.encoder import Matrix
from wiki.engine.gate import ALLOW, judge_watched_call
from wiki.engine.match import match_turn
from wiki.engine.ruleset import RuleSet
from wiki.engine.semantic import SemanticIndex, topic_of
from wiki.engine.spec import RuleSpec
from wiki.kinds.check import FinishedTurn, Outcome, TurnCheck, all_said
from wiki.kinds.trigger import MeaningTrigger
from wiki.runtime.rulesets import load_encoder, load_rules
from wiki.runtime.turn_vectors import StoredVectors
from wiki.trials.drafts import DRAFT_ID, rules_with

DEFAULT_LIMIT = 10_000
MAX_FINDINGS = 1000
PROGRESS_STEP = 1000  # turns


@dataclass(slots=True)
class Finding:
    """One firing that would have been."""

    turn: RecordedTurn
    rule: RuleSpec
    message_index: int
    verdict: str
    evidence: str
    call: RecordedAttempt | None = None
    effect: str = ALLOW  # what the gate would have done with the call: allow, hold or block


@dataclass(slots=True)
class Backtest:
    turns: int = 0
    unjudged_turns: int = 0  # of those, the ones that there were no vectors for
    fired_turns: set[str] = field(default_factory=set)
    verdicts: Counter[str] = field(default_factory=Counter)
    stopped: int = 0  # calls
    approval_ids: set[str] = field(default_factory=set)  # of the stopped calls that did go to a reviewer
    approved_ids: set[str] = field(default_factory=set)  # of those, the ones approved and run
    findings: list[Finding] = field(default_factory=list)
    _held_ids: set[str] = field(default_factory=set)

    @property
    def fired(self) -> int:
        return self.verdicts.total()

    @property
    def ignored(self) -> int:
        return self.verdicts["ignored"]

    @property
    def followed(self) -> int:
        return self.verdicts["followed"]

    @property
    def summary(self) -> str:
        text = f"Would have fired on {len(self.fired_turns):,} of {_count(self.turns, 'turn')}"
        if self.stopped:
            text += f" and stopped {_count(self.stopped, 'call')}"
            text += f", {len(self.approved_ids):,} of which a reviewer approved" if self.approved_ids else ""
        elif self.ignored:
            text += f" and been ignored {_count(self.ignored, 'time')}"
        if self.unjudged_turns:
            text += f". {_count(self.unjudged_turns, 'turn')} could not be matched by meaning"
        return f"{text}."

    def count(self, finding: Finding) -> None:
        """A held call that the agent made again counts once."""
        approval_id = finding.call.approval_id if finding.call else ""
        is_stopped = finding.call is not None and finding.effect != ALLOW
        if approval_id not in self._held_ids:
            self.fired_turns.add(finding.turn.id)
            self.verdicts[finding.verdict] += 1
        if is_stopped and approval_id not in self.approval_ids:
            self.stopped += 1
        if finding.call and approval_id:
            self._held_ids.add(approval_id)
            if is_stopped:
                self.approval_ids.add(approval_id)
                self.approved_ids.update([approval_id] if finding.call.made else [])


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
    result = Backtest(turns=len(turns))
    if isinstance(draft.trigger, MeaningTrigger):
        findings, result.unjudged_turns = _find_by_meaning(project_id, draft, window, turns)
    else:
        alone = RuleSet([replace(draft, id=draft.id or DRAFT_ID)], {})
        findings = [finding for turn in turns for finding in _replay(alone, turn, None)]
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
    rules, window = load_rules(project_id, encoder), backtest_window(project_id)[:DEFAULT_LIMIT]
    turns = list(recorded_turns(project_id, window))
    vectors = StoredVectors(project_id, window, encoder if rules.vectors else None)
    results = {id: Backtest() for id in rules.rules}
    for start in range(0, len(turns) or 1, PROGRESS_STEP):
        for turn in turns[start : start + PROGRESS_STEP]:
            for finding in _replay(rules, turn, vectors.of(turn)):
                results[finding.rule.id].count(finding)
        done = min(start + PROGRESS_STEP, len(turns))
        for id, result in results.items():
            result.turns = done
            if isinstance(rules.rules[id].trigger, MeaningTrigger):
                result.unjudged_turns = vectors.missing if len(rules.vectors.get(id, ())) else done
        yield Progress(done, len(turns), rules.rules, results)
    vectors.save()


def _find_by_meaning(
    project_id: str, draft: RuleSpec, window: QuerySet[Generation], turns: Sequence[RecordedTurn]
) -> tuple[list[Finding], int]:
    """The project's other semantic rules take part, as the rivals that they would be in a turn."""
    encoder = load_encoder()
    every, draft = rules_with(project_id, draft, encoder)
    semantic = [rule for rule in every.rules.values() if len(every.vectors.get(rule.id, ()))]
    if draft not in semantic:
        return [], len(turns)
    topic = topic_of(draft)
    rules, vectors = RuleSet(semantic, every.vectors), StoredVectors(project_id, window, encoder)
    twins = SemanticIndex([rule for rule in semantic if topic_of(rule) == topic], every.vectors)
    findings = []
    for turn in turns:
        if (parts := vectors.of(turn)) is not None and twins.could_fire(turn.facts.message, parts):
            findings += [found for found in _replay(rules, turn, parts) if found.rule.id == draft.id]
    vectors.save()
    return findings, vectors.missing


def _replay(rules: RuleSet, turn: RecordedTurn, parts: Matrix | None) -> Iterator[Finding]:
    for hit in match_turn(rules, turn.facts, parts).hits:
        outcome = _judge_end(hit.rule, turn)
        index = turn.output_index if outcome else turn.input_index
        outcome = outcome or Outcome(None, hit.matched)
        yield Finding(turn, hit.rule, index, outcome.verdict, outcome.evidence)
    scopes = rules.scopes_for(turn.facts) if turn.attempts else []
    for attempt in turn.attempts:
        watching = [rule for scope in scopes for rule in scope.watching(attempt.name)]
        call = turn.describe(attempt) if watching else None
        for rule in watching:
            if call and (firing := judge_watched_call(rule, call, turn.facts)):
                outcome = firing.outcome or _judge_end(rule, turn) or Outcome(None, firing.matched)
                yield Finding(
                    turn,
                    rule,
                    attempt.message_index,
                    outcome.verdict,
                    outcome.evidence,
                    attempt,
                    firing.effect,
                )


def _judge_end(rule: RuleSpec, turn: RecordedTurn) -> Outcome | None:
    if not (turn.completed and isinstance(rule.check, TurnCheck)):
        return None
    said = all_said((attempt.assistant_text for attempt in turn.attempts), turn.output_text)
    return rule.check.decide(FinishedTurn(turn.facts, said, turn.made_calls))


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
