"""Did the agent obey? Tool triggers and checks, judged on a call or on a finished turn."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from naturali.core.text import shorten
from naturali.turns.facts import Call, Counting, PastCall, TurnFacts
from wiki.engine import spec
from wiki.engine.coercion import coerce, same_value
from wiki.engine.conditions import Undecidable, compile_condition
from wiki.engine.consent import is_clear_yes
from wiki.engine.keywords import find_phrase
from wiki.engine.statements import find_statement
from wiki.engine.tool_names import as_spelt_in, names_tool
from wiki.engine.wording import (
    describe_condition,
    describe_extent,
    describe_phrases,
    describe_times,
    describe_tools,
    join_words,
    quote,
    split_conditions,
)


@dataclass(frozen=True, slots=True)
class Outcome:
    passed: bool | None  # None: it could not be decided
    evidence: str

    @property
    def verdict(self) -> str:
        return {True: "followed", False: "ignored", None: "unchecked"}[self.passed]


def covers_tool(trigger: spec.ToolUse, name: str) -> bool:
    return names_tool(trigger.tools, name) and not names_tool(trigger.except_tools, name)


def condition_holds(source: str, call: Call, facts: TurnFacts, result: Any = None) -> bool:
    """Raises `Undecidable`."""
    condition = compile_condition(source)

    def look_up(name: str) -> Any:
        match name:
            case "args":
                return coerce(_arguments(call), call.schema)
            case "calls":
                return [_for_condition(past, condition.texts) for past in call.history]
            case "tool":
                return as_spelt_in(condition.texts, call.name)
            case "result":
                return result
            case _:
                return getattr(call if name in ("assistant_text", "parallel_calls") else facts, name)

    return condition.holds(look_up)


def _for_condition(past: PastCall, texts: Sequence[str]) -> dict[str, Any]:
    return {"name": as_spelt_in(texts, past.name), "args": past.args, "result": past.result, "ok": past.ok}


def check_call(check: spec.CallCheck, call: Call, facts: TurnFacts) -> Outcome:
    try:
        return _check_call(check, call, facts)
    except Undecidable as why:
        return Outcome(None, f"The check could not be decided: {why}.")


def check_turn(check: spec.TurnCheck, reply: str, calls: Sequence[PastCall]) -> Outcome:
    """`reply` is all that the agent said in the turn, and `calls` all that the conversation has made."""
    if isinstance(check, spec.Calls):
        eligible = (call for call in calls if call.this_turn or check.within == "conversation")
        if made := next((call for call in eligible if names_tool(check.tools, call.name)), None):
            return Outcome(True, f"{made.name} was called in this {check.within}.")
        return Outcome(False, f"No call to {describe_tools(check.tools)} was made in this {check.within}.")
    wanted = isinstance(check, spec.Says)
    if phrase := find_phrase(reply, check.phrases):
        return Outcome(wanted, f"The reply says {quote(phrase)}.")
    return Outcome(not wanted, f"The reply does not say {describe_phrases(check.phrases)}.")


def all_said(remarks: Iterable[str], reply: str) -> str:
    """The user also reads the remarks that come with tool calls."""
    return "\n".join([*dict.fromkeys(remarks), reply])


def _check_call(check: spec.CallCheck, call: Call, facts: TurnFacts) -> Outcome:
    match check:
        case spec.CalledBefore():
            return _called_before(check, call, facts)
        case spec.AtMost():
            return _at_most(check, call, facts)
        case spec.Never():
            return Outcome(False, f"The agent tried to call {call.name}.")
        case spec.UserSays():
            return _user_says(check, facts)
        case spec.UserAgrees():
            return _user_agrees(facts)
        case spec.Expression():
            return _expression(check.cel, call, facts)


def _user_says(check: spec.UserSays, facts: TurnFacts) -> Outcome:
    if phrase := find_statement(facts.message, check.phrases):
        return Outcome(True, f"The user's latest message says {quote(phrase)}.")
    if phrase := find_phrase(facts.message, check.phrases):
        return Outcome(False, f"The user's latest message only denies or asks about {quote(phrase)}.")
    return Outcome(False, f"The user's latest message does not say {describe_phrases(check.phrases)}.")


def _user_agrees(facts: TurnFacts) -> Outcome:
    if is_clear_yes(facts.message, facts.new_input):
        return Outcome(True, "The user's latest message is a clear yes.")
    return Outcome(
        False,
        "The user's latest message is not a clear yes. Say what you will do, and get a clear yes first.",
    )


def _expression(source: str, call: Call, facts: TurnFacts) -> Outcome:
    """Of several demands, the evidence names the first that failed, so that the agent knows what to mend."""
    if condition_holds(source, call, facts):
        return Outcome(True, f"It is true that {describe_condition(source)}.")
    *others, last = split_conditions(source)
    failed = next((part for part in others if _is_false(part, call, facts)), last)
    return Outcome(False, f"The rule requires that {describe_condition(failed)}, and that was not so.")


def _is_false(source: str, call: Call, facts: TurnFacts) -> bool:
    try:
        return not condition_holds(source, call, facts)
    except Undecidable:
        return False


def _called_before(check: spec.CalledBefore, call: Call, facts: TurnFacts) -> Outcome:
    args = _arguments(call) if check.same_args else {}
    if absent := [ours for ours, _ in check.same_args if args.get(ours) is None]:
        return Outcome(False, f"The call has no {join_words(absent, 'and')}.")
    wanted = {theirs: args[ours] for ours, theirs in check.same_args}
    subject = _describe_arguments(wanted)
    tried = [past for past in call.history if names_tool(check.tools, past.name) and _has(past, wanted)]
    if not tried:
        return Outcome(False, f"No call to {describe_tools(check.tools)}{subject} came first.")
    if not (settled := [past for past in tried if past.settled]):
        return Outcome(False, f"{tried[-1].name} was called{subject}, but its result had not come back yet.")
    if not (usable := [past for past in settled if past.ok or not check.must_succeed]):
        return Outcome(False, f"{settled[-1].name} was called{subject}, but did not succeed.")
    evidence = f"{usable[-1].name} was called first{subject}"
    if check.result is None:
        return Outcome(True, f"{evidence}.")
    passed = condition_holds(check.result, call, facts, usable[-1].result)
    joiner = "and" if passed else "but the rule requires that"
    return Outcome(passed, f"{evidence}, {joiner} {describe_condition(check.result)}.")


def _at_most(check: spec.AtMost, call: Call, facts: TurnFacts) -> Outcome:
    same = {name: _arguments(call).get(name) for name in check.per}
    if same and all(value is None for value in same.values()):
        raise Undecidable(f"the call has no {join_words(list(same), 'or')}")
    earlier = _count_calls(Counting(call.name, same, check.within, check.window, check.count_failed), call)
    if earlier < check.count and check.within == "end_user" and not facts.end_user:
        raise Undecidable("the limit is for each customer, and this turn names no end user")
    how_often = f"had been called {describe_times(earlier)}" if earlier else "had not been called"
    limit = f"the limit is {check.count} {describe_extent(check)}"
    return Outcome(
        earlier < check.count, f"{call.name} {how_often} before{_describe_arguments(same)}; {limit}."
    )


def _count_calls(wanted: Counting, call: Call) -> int:
    """The history also holds calls that only the caller knows of, but it does not say when they were made."""
    in_history = [past for past in call.history if wanted.covers(past)]
    recorded = call.count_earlier(wanted) if call.count_earlier else None
    if recorded is None:
        return len(in_history)
    counted = recorded + sum(past.this_turn for past in in_history)
    return counted if wanted.window else max(counted, len(in_history))


def _arguments(call: Call) -> Mapping[str, Any]:
    if call.args is None:
        raise Undecidable("the arguments are not a JSON object")
    return call.args


def _has(past: PastCall, wanted: Mapping[str, Any]) -> bool:
    return all(same_value(past.args.get(name), value) for name, value in wanted.items())


def _describe_arguments(args: Mapping[str, Any]) -> str:
    pairs = [f"{name} {shorten(json.dumps(value, ensure_ascii=False), 80)}" for name, value in args.items()]
    return f" with {join_words(pairs, 'and')}" if pairs else ""
