"""Rules as the first release wrote them, in today's terms. Migrations use this, so it must not change.

Its parser wrote a list of words for consent, compared a word from the rule's text letter by letter, and knew
no `within`. What a person chose differently is left as it is.
"""

import hashlib
import json
import re
from typing import Any

Json = dict[str, Any]

_CONSENT_WORDS = ["confirm", "go ahead", "ok", "okay", "yes"]
_A_PLAIN_YES = re.compile(
    r"\b(?:confirmation|consent) \(yes\)|\b(?:an?|their) (?:explicit|clear) yes\b", re.I
)
_TEXT = r'"(?:[^"\\]|\\.)*"'
_COMPARISON = re.compile(
    rf"(?P<path>(?:args|result)(?:(?:\.\w+)+|\[{_TEXT}\])) (?P<sign>[=!<>]=|[<>]) (?P<value>{_TEXT}|[\w.-]+)"
)
_IDENTIFIER = re.compile(
    r'(?:(?i:[\W_](?:u?u?ids?|key|token|secret|password|hash))|[a-z](?:Ids?|ID|Key|Token))(?:"\])?$'
)
_CONDITIONS = (("trigger", "when"), ("check", "result"), ("check", "cel"))


def upgrade_rule(rule: Json, action: str) -> Json:
    """`rule` holds some or all of a rule's fields."""
    upgraded = dict(rule)
    if isinstance(rule.get("check"), dict):
        upgraded["check"] = _upgrade_check(rule["check"], action)
    for part, name in _CONDITIONS:
        if isinstance(upgraded.get(part), dict) and isinstance(source := upgraded[part].get(name), str):
            upgraded[part] = upgraded[part] | {name: _upgrade_condition(source, action)}
    return upgraded


def _upgrade_check(check: Json, action: str) -> Json:
    if check.get("type") == "at_most":
        return {"within": "tenant" if check.get("per") else "conversation", "period": None} | check
    if check.get("type") == "user_says" and isinstance(check.get("phrases"), list):
        phrases = list(map(str, check["phrases"]))
        if sorted(phrases) == _CONSENT_WORDS or (phrases == ["yes"] and _A_PLAIN_YES.search(action)):
            return {"type": "user_agrees"}
    return check


def _upgrade_condition(source: str, action: str) -> str:
    """The parser wrote only chains of plain comparisons, with values that stand in the action."""
    if not re.fullmatch(r"(?: && | \|\| )*", _COMPARISON.sub("", source)):
        return source
    starts = {word[:4] for word in _words(action)}

    def upgrade(found: re.Match[str]) -> str:
        is_from_prose = _compares_words(found) and {word[:4] for word in _words(found["value"])} <= starts
        return f"{found['path']}.anyCase() {found['sign']} {found['value']}" if is_from_prose else found[0]

    return _COMPARISON.sub(upgrade, source)


def _compares_words(found: re.Match[str]) -> bool:
    is_text = found["value"].startswith('"') and found["sign"] in ("==", "!=")
    return is_text and bool(_words(found["value"])) and not _IDENTIFIER.search(found["path"])


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text.casefold())


def upgrade_body(body: str, old: Json, new: Json) -> str:
    """The template of a rule that `upgrade_rule` took from `old` to `new`."""
    lines = body.split("\n")
    if len(lines) < 5 or not lines[-3].startswith("Check: "):
        return body
    for part, name in _CONDITIONS:
        if source := (old[part] or {}).get(name):
            at = 0 if part == "trigger" else -3
            lines[at] = _upgrade_line(lines[at], source, new[part][name])
    check = new["check"] or {}
    if check.get("type") == "user_agrees":
        lines[-3] = "Check: the user has just agreed"
    elif check.get("type") == "at_most" and "within" not in old["check"]:
        failed = ", counting failed calls" if check["count_failed"] else ""
        extent = ", across all conversations" if check["per"] else " in one conversation"
        lines[-3] = lines[-3].removesuffix(failed) + extent + failed
    return "\n".join(lines)


def _upgrade_line(line: str, old: str, new: str) -> str:
    """In words, "is" now ignores case, so a comparison that stays exact says so."""
    for found in filter(_compares_words, _COMPARISON.finditer(new)):
        words = f"`{found['path'].partition('.')[2]}` {'is' if found['sign'] == '==' else 'is not'}"
        line = line.replace(f"{words} {found['value']}", f"{words} exactly {found['value']}")
    return line.replace(f"`{old}`", f"`{new}`")


def fingerprint(rule: Json) -> str:
    parts = [
        {name: sorted(value) if isinstance(value, list) else value for name, value in part.items()}
        for part in (rule["trigger"], rule["check"], rule["scope"])
        if part is not None
    ]
    return _digest([_plain(rule["action"]), *parts])


def proposal_key(rule_id: str, proposed: Json) -> str:
    content = proposed | {"action": _plain(proposed.get("action", ""))} | ({} if rule_id else {"title": ""})
    return _digest([rule_id, content])


def _plain(action: str) -> str:
    return " ".join(action.casefold().split()).rstrip(".")


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
