"""Tools, phrases and conditions in plain words."""

import json
import re
from collections.abc import Iterable, Sequence

from wiki.engine.conditions import STRING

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
_JOINERS = {"&&": "and", "||": "or", "": ""}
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


def quote(text: str) -> str:
    """Someone else's text on one line, in quotes that it cannot close."""
    return json.dumps(" ".join(text.split()), ensure_ascii=False)


def lower_first(text: str) -> str:
    return text[:1].lower() + text[1:]


def upper_first(text: str) -> str:
    return text[:1].upper() + text[1:]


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
        words += _describe_comparison(found)
        position = found.end()
    return " ".join(filter(None, words))


def _describe_comparison(found: re.Match[str]) -> list[str]:
    verb = OPERATORS[found["operator"]] if found["operator"] else METHODS[found["method"]]
    literal = found["value"] or found["part"]
    value = "empty" if literal in ('""', "''") else literal.strip("[]")
    return [_describe_path(found["path"]), verb, value, _JOINERS[found["joiner"]]]


def split_conditions(source: str) -> list[str]:
    """The plain comparisons that `&&` joins. Any other condition is one part."""
    found = list(_COMPARISON.finditer(source))
    is_all_comparisons = "".join(each[0] for each in found) == source
    if not is_all_comparisons or any(each["joiner"] == "||" for each in found):
        return [source]
    return [each[0].removesuffix("&&").strip() for each in found]


def _describe_path(path: str) -> str:
    root, _, rest = path.partition(".")
    if not rest:
        return _SUBJECTS.get(root, root)
    name = rest.replace("_", " ").replace(".", " ")
    if root == "args":
        return name
    return f"its {name}" if root == "result" else f"{root} {name}"


def describe_times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")
