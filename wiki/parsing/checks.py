"""The Check line of the template, read and written."""

from collections.abc import Mapping, Sequence
from typing import Any

from wiki.parsing.conditions import read_condition, write_condition
from wiki.parsing.counts import at_most, write_at_most
from wiki.parsing.demands import called_before, read_demand, read_reply_check
from wiki.parsing.quoting import (
    QUOTE,
    QUOTES,
    any_name,
    any_phrase,
    code,
    cut,
    cuts,
    drop,
    find,
    has,
    quoted,
    split,
)
from wiki.parsing.toolbox import Toolbox

NO_CHECK = r"^(?:none|no|no check|nothing|n/a|-|)$"
_AGENT_CALLS = r"^(?:the )?agent (?P<calls>calls .+?)(?: in (?:this|the) (?P<within>turn|conversation))?$"
_REPLY = r"^(?:the )?(?:reply|agent) "


def write_check(check: Mapping[str, Any] | None) -> str:
    if check is None:
        return "none"
    match check:
        case {"type": "called_before"}:
            return _write_called_before(check)
        case {"type": "user_says", "phrases": phrases}:
            return f"the user has just said {any_phrase(phrases)}"
        case {"type": "user_agrees"}:
            return "the user has just agreed"
        case {"type": "at_most"}:
            return write_at_most(check)
        case {"type": "expression", "cel": cel}:
            return f"only if {write_condition(cel, 'args')}"
        case {"type": "calls", "tools": tools}:
            return f"the agent calls {any_name(tools)} in this {check.get('within') or 'conversation'}"
        case {"type": "says", "phrases": phrases}:
            return f"the reply says {any_phrase(phrases)}"
        case {"type": "never_says", "phrases": phrases}:
            return f"the reply never says {any_phrase(phrases)}"
    return "never allowed"


def _write_called_before(check: Mapping[str, Any]) -> str:
    text = f"{any_name(check['tools'])} was called first"
    if same := check.get("same_args"):
        pairs = [
            f"{code(name)} as {code(same[name])}" if isinstance(same, Mapping) else code(name)
            for name in same
        ]
        text += f", with the same {' and '.join(pairs)}"
    if not check.get("must_succeed", True):
        text += ", even if it failed"
    if check.get("result"):
        text += f", and in its result {write_condition(check['result'], 'result')}"
    return text


def read_check(text: str, toolbox: Toolbox, tools: Sequence[str]) -> dict[str, Any] | None:
    """The check that the line describes for a rule on `tools`, or None if it is not understood."""
    if has(r"^(?:never(?: allowed)?|not allowed|forbidden)$", text):
        return {"type": "never"}
    if found := find(rf"^(?:the )?user (?:has )?(?:just )?(?:said|says) (?P<phrases>{QUOTES})$", text):
        return {"type": "user_says", "phrases": quoted(found["phrases"])}
    if has(r"^(?:user_agrees|(?:the )?user (?:has )?(?:just )?agree[sd])$", text):
        return {"type": "user_agrees"}
    if found := find(_AGENT_CALLS, text):
        within, names = found["within"].lower() or "conversation", toolbox.named(found["calls"])
        return {"type": "calls", "tools": names, "within": within} if names else None
    condition = drop(r"^only (?:if|when) ", text)
    if cel := read_condition(condition, "args", toolbox.arguments(tools)):
        return {"type": "expression", "cel": cel}
    if check := _read_called_before(text, toolbox, tools) or at_most(text, toolbox, tools):
        return check
    if has(_REPLY, text) or not tools:
        return read_reply_check(drop(_REPLY, text), toolbox)
    demand = read_demand(condition, toolbox, tools)
    return demand.check if demand else None


def unchecked_half(text: str, check: dict[str, Any], toolbox: Toolbox, tools: Sequence[str]) -> str:
    """Of a line that asks for this and that, the part without which it gives the same check."""
    for first, second in cuts(" and ", text):
        if read_check(first, toolbox, tools) == check:
            return second
        if read_check(second, toolbox, tools) == check:
            return first
    return ""


def _read_called_before(text: str, toolbox: Toolbox, tools: Sequence[str]) -> dict[str, Any] | None:
    text, result = cut(r" and in its result ", text) or (text, "")
    parts = cut(r" (?:was|is|must be) called (?:first|before)\b", text)
    # Any one of the check's tools satisfies it, so "a and b" must not become both.
    if not parts or not (earlier := toolbox.named(f"calling {drop(r'^.* and ', parts[0])}")):
        return None
    options, lenient = parts[1], cut(r"\beven if it failed$", parts[1])
    same = cut(r"^(?:with|for) the same ", lenient[0] if lenient else options)
    cel = read_condition(result, "result", ["status"])
    if result and not cel:
        return None
    same_args = _read_same_args(same[1], toolbox, tools) if same else []
    return called_before(earlier, same_args, result=cel) | {"must_succeed": not lenient}


def _read_same_args(text: str, toolbox: Toolbox, tools: Sequence[str]) -> list[str] | dict[str, str]:
    items = split(r",| and ", text)
    if any(has(rf"^{QUOTE} as {QUOTE}$", item) for item in items):
        return {names[0]: names[-1] for item in items if (names := quoted(item) or [item])}
    return [next(iter(quoted(item)), None) or toolbox.argument_for(item, tools) or item for item in items]
