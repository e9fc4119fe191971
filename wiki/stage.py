"""Procedural rules in a turn: matched at its start, enforced on each call and reply, judged at its end."""

from collections.abc import Iterable, Sequence
from functools import partial

from naturali.agents.selectors import judge_sample_rate
from naturali.core import clock
from naturali.core.sql import LookUp
from naturali.telemetry.spans import Span
from naturali.turns.facts import Call, Said
from naturali.turns.masking import mask_rows
from naturali.turns.models import Decision, ToolCall
from naturali.turns.stages import Moment, Ruling, Stage
from naturali.turns.steps import first_step
from naturali.turns.turn import Turn
from wiki.engine import gate
from wiki.engine.conflicts import rank
from wiki.engine.following.occasions import Followed, follow_turn
from wiki.engine.following.supplied import hear
from wiki.engine.match import Match, match_event
from wiki.engine.prompt import Prompt, write_addition
from wiki.engine.ruleset import RuleSet
from wiki.engine.tool_names import names_tool
from wiki.models import Firing
from wiki.runtime.encoding import encode_message, load_encoder
from wiki.runtime.firings import unsaved_earlier_firings, unsaved_firings
from wiki.runtime.occasions import describe_occasions, load_so_far
from wiki.runtime.rulesets import rule_tokens, rules_of
from wiki.runtime.turn_vectors import vectors_row
from wiki.selectors.firings import RULES_STEP, carried_firings, firings_in_force, firings_on
from wiki.services import firings, replies
from wiki.services.verdicts import finish_firings, reopen_firings
from wiki.spans import describe_firing
from wiki.triggers.tool import ToolUse

_DECISIONS = {gate.HOLD: Decision.HOLD, gate.BLOCK: Decision.BLOCK}


class RulesStage(Stage):
    def look_ups(self, turn: Turn, moment: Moment) -> Sequence[LookUp]:
        wanted = [rule_tokens(turn.project_id)]
        if moment != Moment.BEGIN:
            wanted.append(first_step(turn.generation, RULES_STEP))
        if moment == Moment.COMPLETE:
            wanted.append(judge_sample_rate(turn.project_id))
        return wanted

    def begin(self, turn: Turn) -> None:
        started = clock.now()
        facts, encoder = turn.facts, load_encoder()
        rules = rules_of(turn, encoder)
        encode = partial(encode_message, encoder, embed=turn.embed)
        so_far = load_so_far(turn, rules, encoder, encode)
        # Embedded even when no rule needs it yet: the first semantic rule is backtested on these vectors.
        heard = hear(facts.message, so_far, encode, is_new=bool(facts.new_input))
        stored = heard
        if facts.message != turn.generation.user_text:  # a vector would give the real text away
            stored = hear(turn.generation.user_text, so_far, encode, is_new=bool(facts.new_input))
        if encoder and stored.parts is not None:
            turn.keep(vectors_row(turn.project_id, turn.id, encoder, stored.parts, stored.answer))
        followed = follow_turn(rules, facts, heard, so_far)
        data = _apply(turn, rules, followed, followed.prompt(rules, facts))
        missed_the_embedder = heard.parts is None and bool(followed.match.unjudged)
        turn.add_step(RULES_STEP, "Rules", data, since=started, failed=missed_the_embedder)

    def rule_on_call(self, turn: Turn, call: Call) -> Ruling:
        judged = rules_of(turn).judge_call(call, turn.facts)
        judged.sort(key=lambda firing: -rank(firing.rule))
        effect = gate.strictest(judged)
        if effect == gate.ALLOW:
            return Ruling(Decision.ALLOW, findings=judged)
        stopping = [firing for firing in judged if firing.effect == effect]
        reason = _distinct_lines(firing.reason for firing in stopping)
        evidence = _distinct_lines(firing.outcome.evidence for firing in stopping if firing.outcome)
        rule_ids = [firing.rule.id for firing in stopping]
        return Ruling(_DECISIONS[effect], reason, rule_ids, findings=judged, evidence=evidence)

    def record_call(self, turn: Turn, attempt: ToolCall, own: Ruling) -> None:
        if own.findings:
            turn.keep(*firings.fire_on_call(turn, attempt, own.findings))

    def may_stop_calls(self, turn: Turn, tool_names: Sequence[str]) -> bool:
        scopes = rules_of(turn).scopes_for(turn.facts)
        return any(rule.gates for scope in scopes for name in tool_names for rule in scope.watching(name))

    def guarded_beyond(self, turn: Turn, tool_names: Sequence[str]) -> Sequence[str]:
        scopes = rules_of(turn).scopes_for(turn.facts)
        triggers = [rule.trigger for scope in scopes for rule in scope.rules if rule.gates]
        patterns = [pattern for each in triggers if isinstance(each, ToolUse) for pattern in each.tools]
        return [
            each
            for each in patterns
            if "*" in each or not any(names_tool([each], name) for name in tool_names)
        ]

    def may_stop_replies(self, turn: Turn) -> bool:
        return replies.may_stop_replies(turn, rules_of(turn))

    def rule_on_reply(self, turn: Turn, said: Said) -> Ruling:
        judged = replies.judge_reply(turn, rules_of(turn), said)
        stopping = [each.found for each in judged if each.found.stops]
        if not stopping:
            return Ruling(Decision.ALLOW, findings=judged)
        reason = _distinct_lines(found.reason for found in stopping)
        return Ruling(Decision.BLOCK, reason, [found.rule.id for found in stopping], findings=judged)

    def record_reply(self, turn: Turn, own: Ruling) -> Sequence[str]:
        return replies.record_reply(turn, own.findings)

    def react(self, turn: Turn, event: str) -> None:
        rules = rules_of(turn)
        hits = match_event(rules, turn.facts, event)
        if not hits:
            return
        turn.insert_kept(Firing)
        earlier = firings_on(turn.generation)
        fired_ids = {firing.rule_id for firing in earlier}
        given_ids = [each.rule_id for each in (*earlier, *carried_firings(turn.generation)) if each.injected]
        new_hits = [hit for hit in hits if hit.rule.id not in fired_ids]
        in_force = [rules.rules[id] for id in given_ids if id in rules.rules]
        prompt = write_addition([hit.rule for hit in new_hits], in_force)
        data = _apply(turn, rules, Followed(Match(new_hits)), prompt, event)
        turn.add_step(RULES_STEP, f"Rules after {event}", data)

    def complete(self, turn: Turn) -> None:
        rules = rules_of(turn)
        replies.judge_delivered(turn, rules)
        turn.insert_kept(Firing)
        if in_force := firings_in_force(turn):
            decided = firings.judge_finished_turn(turn, rules, in_force)
            finish_firings(turn, in_force, decided)

    def reopen(self, turn: Turn) -> None:
        reopen_firings(turn, rules_of(turn))

    def mask_again(self, turn: Turn) -> None:
        mask_rows(turn.masker, turn.generation.firings.all(), ["matched", "evidence"])

    def describe_spans(self, turn: Turn) -> Iterable[Span]:
        return map(describe_firing, turn.generation.firings.all())


def _apply(
    turn: Turn, rules: RuleSet, followed: Followed, prompt: Prompt, event: str = ""
) -> dict[str, object]:
    """Give the agent the prompt and keep the firings. Returns the data for the trace."""
    if not turn.generation.door_traits.is_past:
        turn.add_instructions(prompt.text)
        turn.add_context(prompt.notes)
    fired = [*unsaved_firings(followed, prompt), *unsaved_earlier_firings(followed, prompt)]
    turn.keep(*(firings.attach(firing, turn) for firing in fired))
    data = firings.describe_step(fired, prompt, rules.rules) | describe_occasions(followed, fired)
    return {**data, "event": event, "error": followed.match.problem}


def _distinct_lines(lines: Iterable[str]) -> str:
    return "\n".join(dict.fromkeys(lines))
