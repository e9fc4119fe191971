"""Sentences about the message that holds a call: one call in it, and no text beside it."""

from wiki.parsing.quoting import cuts, has
from wiki.parsing.words import ALWAYS, NEVER

ONE_CALL = "parallel_calls <= 1"
NO_TEXT = 'assistant_text.trim() == ""'

_DO = rf"(?:{ALWAYS}|(?:you|(?:the )?agents?) (?:can|may) )"
_DO_NOT = rf"(?:{NEVER}|avoid)"
_BOUND = r"(?:(?:only|just|at most|exactly|no more than) )?"
_MAKE = r"(?:call|mak|us|invok|run|tak|issu|send|execut)\w*"
_TOOLS = r"(?:tool|function)s?(?: calls?)?"
_CALL = rf"{_MAKE} (?:(?:an?|any) )?{_TOOLS}"
_REPLY = (
    r"(?:(?:repl|respond|answer|writ|talk|speak|messag)\w*|(?:send|add|includ|writ)\w* (?:an? |any )?"
    r"(?:text|message|reply))(?:(?: to)? the (?:user|customer))?"
)
# "Per turn" is left out: a turn holds many messages, and so may hold many calls that are not parallel.
_MESSAGE = r"(?:message|response|reply|step)"
_TOGETHER = (
    r"(?:at (?:a|one|the same) time|at once|simultaneously|together|in parallel"
    rf"|(?:per|in (?:an?|one|each|any|a single|the same)) {_MESSAGE})"
)

# Each form is a whole clause, so that no word is left over to mean "unless" or "not".
_FORMS = {
    ONE_CALL: [
        rf"{_DO}{_BOUND}(?:{_MAKE} )?{_BOUND}(?:one|1|a single) (?:{_TOOLS}|call) {_TOGETHER}",
        rf"{_DO}{_BOUND}{_CALL} (?:one at a time|one by one|sequentially)",
        rf"{_DO_NOT} {_MAKE} (?:(?:more than one|multiple|several|two(?: or more)?) )?{_TOOLS} {_TOGETHER}",
        rf"(?:no|{_DO_NOT}(?: {_MAKE})?) (?:parallel|simultaneous|concurrent) {_TOOLS}",
    ],
    NO_TEXT: [
        rf"{_DO_NOT} (?:both )?(?:{_REPLY} and {_CALL}|{_CALL} and {_REPLY}) {_TOGETHER}",
        rf"{_DO_NOT} (?:{_REPLY} (?:while|when) (?:you )?{_CALL}|{_CALL} while (?:you )?{_REPLY})",
        rf"(?:if|when|whenever|while) (?:you )?{_CALL},? {_DO_NOT} (?:also )?{_REPLY}(?: {_TOGETHER})?",
        rf"{_DO}either (?:{_REPLY} or {_CALL}|{_CALL} or {_REPLY}),? (?:but )?(?:not|never) both(?: {_TOGETHER})?",
        rf"{_DO_NOT} (?:mix|combin)\w* (?:text|an? reply|replies) (?:and|with) (?:an? )?{_TOOLS}(?: {_TOGETHER})?",
    ],
}


def read_pacing(text: str) -> str | None:
    """CEL for a sentence that asks for either, or for both."""
    for clauses in [(text,), *cuts(r" and |; ", text)]:
        conditions = [_read_clause(clause) for clause in clauses]
        if all(conditions):
            return " && ".join(cel for cel in _FORMS if cel in conditions)
    return None


def _read_clause(text: str) -> str | None:
    for cel, forms in _FORMS.items():
        if has(f"^(?:{'|'.join(forms)})$", text):
            return cel
    return None
