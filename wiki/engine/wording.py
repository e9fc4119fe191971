"""Rules in plain words: for people who do not program, and for the agent."""

import json
import re
from collections.abc import Iterable, Sequence

from wiki.engine import spec
from wiki.engine.conditions import STRING
from wiki.engine.events import EVENTS
from wiki.engine.periods import describe_period
from wiki.engine.spec import Check, RuleSpec, Scope, Trigger

OPERATORS = {
    "==": "is",
    "!=": "is not",
    ">=": "is at least",
    "<=": "is at most",
    ">": "is over",
    "<": "is under",
    "in": "is one of",
}
METHODS = {"contains": "contains", "startsWith": "starts with", "endsWith": "ends with"}
_WITHIN = {
    "conversation": "in one conversation",
    "end_user": "for each customer",
    "tenant": "across all conversations",
}

_SUBJECTS = {
    "message": "the user's message",
    "tool": "the tool",
    "tenant": "the tenant",
    "end_user": "the end user",
    "result": "its result",
    "assistant_text": "the text sent with the call",
    "parallel_calls": "the number of calls in one message",
}
_LITERAL = rf"(?:{STRING}|-?\d+(?:\.\d+)?|true|false|null)"
_PATH = r"[A-Za-z_]\w*(?:\.\w+)*"
_COMPARISON = re.compile(
    rf"\s*(?P<path>{_PATH})(?:\.(?:trim|anyCase)\(\))?"
    rf"(?:\s*(?P<operator>[=!<>]=|[<>]|\bin\b)\s*(?P<value>{_LITERAL}|\[[^\[\]]*\])"
    rf"|\.(?P<method>{'|'.join(METHODS)})\((?P<part>{STRING})\))\s*(?P<joiner>&&|\|\||$)"
)
_HAS_OPENER = re.compile(r"(?:if|when|whenever|before|after|while|once|unless)\b", re.IGNORECASE)
_HAS_SUBJECT = re.compile(
    r"(?:(?:the|a|an)\s+)?(?:user|customer|client|caller|person|visitor|agent)s?\b"
    r"|(?:someone|somebody|they|you|we|it|there)\b|.*\b(?:is|are|was|has|have|asks|wants|needs|says)\b",
    re.IGNORECASE,
)
_STARTS_WITH_VERB = re.compile(r"(?:asks|wants|needs|says|mentions|requests|reports|complains)\b")


def quote(text: str) -> str:
    """Someone else's text on one line, in quotes that it cannot close."""
    return json.dumps(" ".join(text.split()), ensure_ascii=False)


def join_words(words: Iterable[str], joiner: str = "or") -> str:
    *rest, last = list(words) or [""]
    return f"{', '.join(rest)} {joiner} {last}" if rest else last


def describe_tools(patterns: Sequence[str], joiner: str = "or") -> str:
    if "*" in patterns:
        return "any tool"
    return join_words((f"any tool named like {name}" if "*" in name else name for name in patterns), joiner)


def describe_phrases(phrases: Sequence[str]) -> str:
    return join_words(map(quote, phrases))


def describe_condition(source: str) -> str:
    """`args.amount > 50` as "amount is over 50". Anything but plain comparisons stays CEL."""
    words, position = [], 0
    while position < len(source):
        if not (found := _COMPARISON.match(source, position)):
            return f"the condition `{source}` holds"
        verb = OPERATORS[found["operator"]] if found["operator"] else METHODS[found["method"]]
        value = found["value"] or found["part"]
        value = "empty" if value in ('""', "''") else value.strip("[]")
        words += [_describe_path(found["path"]), verb, value, {"&&": "and", "||": "or"}.get(found["joiner"])]
        position = found.end()
    return " ".join(filter(None, words))


def split_conditions(source: str) -> list[str]:
    """The plain comparisons that `&&` joins. Any other condition is one part."""
    found = list(_COMPARISON.finditer(source))
    is_chain = "".join(each[0] for each in found) == source and all(each["joiner"] != "||" for each in found)
    return [each[0].removesuffix("&&").strip() for each in found] if is_chain else [source]


def _describe_path(path: str) -> str:
    root, _, rest = path.partition(".")
    if not rest:
        return _SUBJECTS.get(root, root)
    name = rest.replace("_", " ").replace(".", " ")
    return {"args": name, "result": f"its {name}"}.get(root, f"{root} {name}")


def describe_trigger(trigger: Trigger) -> str:
    """A sentence opener without a full stop: "When the user mentions "refund"", "On every turn"."""
    match trigger:
        case spec.Always():
            return "On every turn"
        case spec.Keyword():
            return f"When the user mentions {describe_phrases(trigger.phrases)}"
        case spec.Semantic():
            return _describe_topic(" ".join(trigger.text.split()).rstrip(".,:"))
        case spec.Event():
            return f"When {EVENTS.get(trigger.name) or f'the event {quote(trigger.name)} occurs'}"
        case spec.ToolUse():
            but = f" except {describe_tools(trigger.except_tools, 'and')}" if trigger.except_tools else ""
            when = f", if {describe_condition(trigger.when)}" if trigger.when else ""
            return f"Before calling {describe_tools(trigger.tools)}{but}{when}"


def _describe_topic(text: str) -> str:
    if _HAS_OPENER.match(text):
        return text[:1].upper() + text[1:]
    if re.match(r"(?:The|An?|User|Customer|Someone|They|Asks|Wants)\b", text):
        text = text[0].lower() + text[1:]
    if _STARTS_WITH_VERB.match(text):
        return f"When the user {text}"
    if re.match(r"(?:user|customer)\b", text):
        return f"When the {text}"
    return f"When {text}" if _HAS_SUBJECT.match(text) else f"When the message is about {quote(text)}"


def describe_check(check: Check | None) -> str:
    """What must be true for the rule to count as followed, as a sentence."""
    match check:
        case None:
            return "Not checked automatically."
        case spec.CalledBefore():
            return _describe_called_before(check)
        case spec.UserSays():
            return f"The user's latest message must say {describe_phrases(check.phrases)}."
        case spec.UserAgrees():
            return "The user's latest message must be a clear yes."
        case spec.AtMost():
            failed = ", failed attempts included" if check.count_failed else ""
            return f"The tool may be called {describe_limit(check)}{failed}."
        case spec.Never():
            return "The call must not be made."
        case spec.Expression():
            return f"Passes only if {describe_condition(check.cel)}."
        case _:
            return _describe_turn_check(check)


def _describe_turn_check(check: spec.TurnCheck) -> str:
    if isinstance(check, spec.Calls):
        return f"The agent must call {describe_tools(check.tools)} in this {check.within}."
    must = "must" if isinstance(check, spec.Says) else "must not"
    return f"The reply {must} say {describe_phrases(check.phrases)}."


def _describe_called_before(check: spec.CalledBefore) -> str:
    shared = [ours if ours == theirs else f"{ours} (as its {theirs})" for ours, theirs in check.same_args]
    same = f" with the same {join_words(shared, 'and')}" if shared else ""
    how = "called successfully" if check.must_succeed else "called"
    result = f", and {describe_condition(check.result)}" if check.result else ""
    return f"Passes only if {describe_tools(check.tools)} was {how} first{same}{result}."


def describe_limit(check: spec.AtMost) -> str:
    """ "at most once per order_id, across all conversations", "at most twice for each customer in 30 days"."""
    per = f" per {join_words(check.per, 'and')}," if check.per else ""
    return f"at most {describe_times(check.count)}{per} {describe_extent(check)}"


def describe_extent(check: spec.AtMost) -> str:
    """Over what the calls are counted."""
    period = f" in {describe_period(check.period)}" if check.period else ""
    return _WITHIN[check.within] + period


def describe_times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def describe_mode(mode: str, check: Check | None = None) -> str:
    """What happens when the rule fires, as a sentence."""
    always_fails = check is None or isinstance(check, spec.Never)
    which = "Every such call" if always_fails else "A call that fails the check"
    afterwards = " Replies are judged afterwards, not stopped." if isinstance(check, spec.TurnCheck) else ""
    return {
        "observe": "Recorded only: the agent is not told.",
        "instruct": f"The agent is told.{afterwards or ' Nothing is stopped.'}",
        "approve": f"{which} waits for a person.",
        "block": f"{which} is refused, and the agent is told why.",
    }[mode]


def describe_scope(scope: Scope, agent_name: str = "") -> str:
    """Whom the rule is for: "Whole project", "Support agent, tenant acme"."""
    if scope.is_global:
        return "Every project"
    filters = {"agents with the role": scope.role, "tenant": scope.tenant, "end user": scope.end_user}
    parts = [f"{label} {value}" for label, value in filters.items() if value]
    if scope.agent_id:
        return ", ".join([_describe_agent(agent_name or scope.agent_id), *parts])
    words = ", ".join(parts) or "whole project"
    return words[0].upper() + words[1:]


def _describe_agent(name: str) -> str:
    return name if re.search(r"(?i)\b(?:agent|assistant|bot)\b", name) else f"Agent {name}"


def word_for_agent(rule: RuleSpec) -> str:
    """The rule as the agent reads it, on one line so that its text cannot pose as another rule or heading."""
    action = " ".join(rule.action.split())
    text = action if isinstance(rule.trigger, spec.Always) else f"{describe_trigger(rule.trigger)}: {action}"
    if rule.customer_note:
        return quote(text)
    if not rule.gates:
        return text
    outcome = "waits for a person's approval" if rule.mode == "approve" else "is refused"
    if rule.check is None or isinstance(rule.check, spec.Never):
        return f"{text} (Enforced: such a call {outcome}.)"
    return f"{text} (Enforced: {describe_check(rule.check)} Otherwise the call {outcome}.)"
