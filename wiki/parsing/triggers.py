"""A trigger in words, read and written."""

from collections.abc import Mapping
from typing import Any

from wiki.engine.events import EVENTS
from wiki.parsing.acts import Act, read_act
from wiki.parsing.amounts import find_limit
from wiki.parsing.conditions import write_condition
from wiki.parsing.quoting import (
    QUOTE,
    QUOTES,
    any_name,
    any_phrase,
    drop,
    find,
    has,
    quote,
    quoted,
    split,
    squeeze,
)
from wiki.parsing.toolbox import Toolbox
from wiki.parsing.words import PERSON

_OPENER = r"^(?:if|when(?:ever)?|on|in case|any ?time|(?:every|each) time) "
_ALWAYS = (
    r"^(?:always|\*|any|all|none|at all times|every time|(?:on |in |for )?(?:every|each|any|all) "
    r"(?:turn|message|reply|conversation)s?)$"
)
_SPEAKS = r"(?:mentions?|says?|types?|writes?|uses?|contains?|includes?)"
_WORDS = r"(?:(?:any of )?(?:the )?(?:key ?words?|words?|phrases?|terms?)|any of|one of):?"
_KEYWORD_LEAD = rf"^(?:{PERSON} |(?:the |a )?(?:user'?s? )?message )?(?:{_SPEAKS}:? )?"
_AGENT_ACTS = (
    r"^(?:before|prior to) (?:(?:you|the agent) )?|^(?:(?:you(?:'re| are)?|(?:the )?agent(?: is)?) )"
    r"(?:(?:about|going|wants?|tries|try) to )?|^about to |^(?=[a-z]+ing\b|calls? )|^tools?(?: call)?:? "
)
# Each event as we write it, then the other ways in which people do.
_EVENTS = {
    "conversation.started": (
        "a conversation starts",
        r"(?:new )?(?:conversation|chat) (?:starts|begins|is started|start)|new conversation"
        r"|(?:at the )?(?:start|beginning) of (?:the|a|each|every) (?:conversation|chat)",
    ),
    "retrieval.low_confidence": (
        "a low-confidence retrieval occurs",
        r"low[- ]confidence (?:retrieval|recall|search)(?: occurs| happens)?"
        r"|(?:retrieval|recall|search) (?:confidence is low|finds only weak matches"
        r"|(?:has|is) low[- ]confidence)",
    ),
    "retrieval.empty": (
        "a retrieval finds nothing",
        r"(?:retrieval|recall|memory search) (?:(?:finds|returns) (?:nothing|no results)|is empty"
        r"|comes back empty)"
        r"|empty retrieval(?: occurs)?|nothing is (?:retrieved|recalled)",
    ),
    "tool.failed": (
        "a tool fails",
        r"tool(?: call)? (?:fails|failed|failure|errors?|returns an error)(?: occurs)?",
    ),
    "approval.rejected": (
        "an approval is rejected",
        r"approval(?: request)? (?:is|was|gets) (?:rejected|denied)"
        r"|reviewer rejects(?: (?:an?|the|your) \w+)?",
    ),
    "approval.expired": (
        "an approval expires",
        r"(?:approval(?: request)?|request for approval) (?:expires|(?:has |is )?expired|times out|lapses)",
    ),
}


def read_trigger(text: str, toolbox: Toolbox) -> dict[str, Any] | Act:
    """A tool trigger comes back as its Act, since checks depend on how much of it was understood."""
    text = squeeze(text).rstrip(" .,")
    if has(_ALWAYS, text):
        return {"type": "always"}
    condition = drop(_OPENER, text)
    if has(rf"^the message is about {QUOTE}$", condition):
        return semantic(quoted(condition)[0])
    return _event(condition) or _keyword(condition) or _act(condition, toolbox) or semantic(condition)


def semantic(text: str) -> dict[str, Any]:
    return {"type": "semantic", "text": text, "examples": [], "counter_examples": []}


def _event(text: str) -> dict[str, Any] | None:
    for name, words in EVENTS.items():
        pattern = _EVENTS[name][1]
        if text.strip("`") in (name, words) or has(rf"^(?:(?:an?|the|any) )?(?:{pattern})$", text):
            return {"type": "event", "name": name}
    named = rf"(?:(?P<quoted>{QUOTE})|(?P<bare>\w+[._][\w.]+))"
    if found := find(rf"^(?:the )?event:? {named}(?: occurs| happens| fires)?$", text):
        return {"type": "event", "name": found["bare"] or quoted(found["quoted"])[0]}
    return None


def _keyword(text: str) -> dict[str, Any] | None:
    if has(rf"{_KEYWORD_LEAD}(?:{_WORDS} )?{QUOTES}$", text) and not text.startswith("`"):
        return {"type": "keyword", "phrases": quoted(text)}
    if found := find(rf"{_KEYWORD_LEAD}(?:the (?:key)?words?|key ?words?):? (?P<list>.+)", text):
        return {"type": "keyword", "phrases": split(r", or |,| or ", found["list"])}
    return None


def _may_name_a_call(text: str) -> bool:
    return not has(f"^{PERSON}", text) and bool(
        has(_AGENT_ACTS, text) or has(r"\b(?:tool|is called)$|_|\*|^\"", text) or find_limit(text)
    )


def _act(text: str, toolbox: Toolbox) -> Act | None:
    if not _may_name_a_call(text):
        return None
    if found := find(r"^(?P<tools>.+) is (?:about to be )?(?:called|used)$", text):
        return read_act(f"calling {found['tools']}", toolbox)
    return read_act(drop(_AGENT_ACTS, text), toolbox, noun=not has(_AGENT_ACTS, text))


def write_trigger(trigger: Mapping[str, Any]) -> str:
    match trigger["type"]:
        case "keyword":
            return f"user mentions {any_phrase(trigger['phrases'])}"
        case "semantic":
            return _write_semantic(trigger["text"])
        case "tool":
            return _write_tool(trigger)
        case "event" if trigger["name"] in _EVENTS:
            return f"when {_EVENTS[trigger['name']][0]}"
        case "event":
            return f"when the event {quote(trigger['name'])} occurs"
    return "always"


def _write_semantic(text: str) -> str:
    """Bare, unless it could be read as another trigger, today or once the project has other tools."""
    is_plain = text.isprintable() and not _may_name_a_call(text)
    safe = is_plain and read_trigger(text, Toolbox()) == semantic(text)
    return text if safe else f"the message is about {quote(text)}"


def _write_tool(trigger: Mapping[str, Any]) -> str:
    text = "before calling " + ("any tool" if trigger["tools"] == ["*"] else any_name(trigger["tools"]))
    if trigger.get("except_tools"):
        text += f" except {any_name(trigger['except_tools'])}"
    if trigger.get("when"):
        text += f" when {write_condition(trigger['when'], 'args')}"
    return text
