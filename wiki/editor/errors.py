"""A refusal of the rule services, in the editor's words."""

from naturali.core.errors import Invalid

_MISSING = {
    "action": "Say what the agent should do, under Then.",
    "trigger.type": "Choose when the rule applies.",
    "trigger.text": "Describe the situation, under When.",
    "trigger.phrases": "Give a word or phrase to look for, under When.",
    "trigger.tools": "Name the tool, under When.",
    "trigger.name": "Name the event, under When.",
    "check.tools": "Name the tool that the check looks for.",
    "check.phrases": "Give the words that the check looks for.",
    "check.count": "Say how many times the tool may be called.",
    "check.cel": "Add the condition that the call must meet.",
}
_NAMES = {
    "trigger.type": "“When”",
    "trigger.when": "The condition under When",
    "trigger.text": "The situation",
    "trigger.examples": "“Should fire on”",
    "trigger.counter_examples": "“Should not fire on”",
    "trigger.phrases": "“The user mentions”",
    "trigger.tools": "“The agent calls”",
    "trigger.except_tools": "“Except”",
    "trigger.name": "The event's name",
    "check.type": "“Check that”",
    "check.tools": "The check's tool",
    "check.same_args": "“For the same”",
    "check.phrases": "“Any of these words”",
    "check.cel": "The check's condition",
    "check.result": "The condition on the result",
    "check.count": "The number of times",
    "check.per": "“For each”",
    "check.within": "“Counted”",
    "check.period": "The period",
    "scope.role": "The role",
    "scope.tenant": "The tenant",
    "scope.end_user": "The end user",
    "conflicts_with": "The list of conflicts",
    "compatible_with": "The list of compatible rules",
    "action": "The action",
    "title": "The title",
}
_WHOLE = {
    "check": "This check judges a tool call. Choose “Tool call” under When, or another check.",
    "mode": "Only a tool call can be stopped, and only before it runs. Choose “Tool call” under When and a"
    " check from “Before the tool call runs”, or the mode Instruct.",
    "scope.agent_id": "That agent does not exist. Choose another, under Applies to.",
    "space_id": "That space no longer exists. Choose another.",
}


def in_plain_words(error: Invalid) -> str:
    missing = [_MISSING[path] for path in error.meta.get("missingFields", []) if path in _MISSING]
    if missing:
        return " ".join(missing)
    if error.field in _WHOLE:
        return _WHOLE[error.field]
    # An item of a list has a path of its own, such as "trigger.phrases.3".
    name = _NAMES.get(".".join(error.field.split(".")[:2])) or _NAMES.get(error.field.partition(".")[0])
    if name and error.message.startswith(error.field):
        return name + error.message.removeprefix(error.field)
    return error.message
