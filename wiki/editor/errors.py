"""A refusal of the rule services, in the editor's words."""

from naturali.core.errors import Invalid
from wiki.editor.controls import STEPS, Values
from wiki.engine.wording import join_words
from wiki.kinds.check import CallCheck, TurnCheck
from wiki.kinds.inputs import Input
from wiki.kinds.trigger import CallTrigger
from wiki.triggers import TRIGGERS
from wiki.triggers.reply import Reply

_MISSING = {
    "action": "Say what the agent should do, under Then.",
    "trigger.type": "Choose when the rule applies.",
}
_NAMES = {
    "trigger.type": "“When”",
    "check.type": "“Check that”",
    "scope.role": "The role",
    "scope.tenant": "The tenant",
    "scope.end_user": "The end user",
    "conflicts_with": "The list of conflicts",
    "compatible_with": "The list of compatible rules",
    "action": "The action",
    "review.members": "“Who decides”",
    "title": "The title",
}
_ON_CALLS = join_words(f"“{kind.label}”" for kind in TRIGGERS if issubclass(kind, CallTrigger))
_UNFIT_MODES = {
    "approve": f"Only a tool call can wait for a person. Choose {_ON_CALLS} under When and a check from"
    f" “{CallCheck.moment}”, or another mode.",
    "block": f"The rule has nothing to stop. Choose {_ON_CALLS} or “{Reply.label}” under When, a check from"
    f" “{TurnCheck.moment}”, or the mode Instruct.",
}
_WHOLE = {
    "check": f"This check judges a tool call. Choose {_ON_CALLS} under When, or another check.",
    "scope.agent_id": "That agent does not exist. Choose another, under Applies to.",
    "review": "Only a rule that asks a person can say who decides.",
    "review.expires_in": "Give the waiting time in whole units, such as 90 minutes, 4 hours or 3 days, up to 30 days.",
    "space_id": "That space no longer exists. Choose another.",
}


def in_plain_words(error: Invalid, values: Values) -> str:
    requests = [_ask_for(path, values) for path in error.meta.get("missingFields", [])]
    if any(requests):
        return " ".join(filter(None, requests))
    if error.field == "mode" and values["mode"] in _UNFIT_MODES:
        return _UNFIT_MODES[values["mode"]]
    trigger = TRIGGERS.get(values["trigger_type"])
    if error.field == "check" and trigger and trigger.never_fires:
        return error.message
    if error.field in _WHOLE:
        return _WHOLE[error.field]
    name = _name_of(error.field, values)
    if name and error.message.startswith(error.field):
        return name + error.message.removeprefix(error.field)
    return error.message


def _ask_for(path: str, values: Values) -> str | None:
    if input := _input_at(path, values):
        return input.if_missing or f"Fill in “{input.label}”."
    return _MISSING.get(path)


def _name_of(path: str, values: Values) -> str | None:
    if input := _input_at(path, values):
        return input.called or f"“{input.label}”"
    return _NAMES.get(path) or _NAMES.get(path.partition(".")[0])


def _input_at(path: str, values: Values) -> Input | None:
    """Also for an item of a list, which has a path of its own, such as "trigger.phrases.3"."""
    part, _, rest = path.partition(".")
    kind = STEPS[part].chosen(values) if part in STEPS else None
    return kind.inputs.get(rest.partition(".")[0]) if kind else None
