"""Which tool carries out a step such as "verify the order status".

Any tool in a `called_before` check satisfies it, so one too many lets a call through. A tool that only may
be meant is therefore named in a question, and never added.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from wiki.parsing.tools import USER, Tool, weight_of
from wiki.parsing.words import CUSTOMER, FILLER, LIGHT, READ, sense, senses, stems

IDENTITY = sense("identity")
_IDENTIFYING = re.compile(
    r"\b(?:identi[ft]\w+|authenticat\w+|auth|kyc|who (?:they|the \w+) (?:are|is)"
    rf"|verif\w+ (?:(?:the|an?|each|every) )?{CUSTOMER}s?(?!['’]| \w)"
    rf"|{CUSTOMER} id by)\b",
    re.IGNORECASE,
)
# Words in a tool's name that do not make it a look-up of something narrower.
_GENERAL = frozenset(senses("read status state record data summary current")) | FILLER | LIGHT


@dataclass(frozen=True, slots=True)
class WeighedTool:
    tool: Tool
    is_sure: bool
    score: tuple[int, ...]


def choose_lookups(
    phrase: str, tools: Sequence[Tool], related: Collection[str]
) -> tuple[list[str], list[str]]:
    """The tools meant, or else the ones that might be. `related` share an id with the call that they precede."""
    found = [_weigh(phrase, tool, tool.name in related) for tool in tools if tool.reads]
    candidates = sorted(filter(None, found), key=lambda candidate: candidate.score, reverse=True)
    sure = [candidate for candidate in candidates if candidate.is_sure]
    best = [candidate.tool for candidate in sure if candidate.score == sure[0].score]
    if not best:
        return [], [candidate.tool.name for candidate in candidates]
    names = [tool.name for tool in best]
    steps = {tuple(stems(_without_key(tool))) for tool in best}
    if len(steps) > 1:
        return [], names
    return names, []


def _weigh(phrase: str, tool: Tool, is_related: bool) -> WeighedTool | None:
    sought = _subjects(phrase) - {READ}
    named = _subjects(_without_key(tool)) | (_subjects(tool.spoken) & {IDENTITY})
    in_name = sought & named
    described = (sought & _subjects(tool.description[:500])) - in_name
    if not sought and not is_related:
        return None  # "look it up" names nothing, so only a shared id can speak for a tool
    if not in_name and described != sought:
        return None
    unasked = named - sought - _GENERAL - {USER}
    if is_related:
        unasked -= tool.id_senses
    unanswered = sought - in_name - described - _GENERAL - {USER}
    if IDENTITY in sought:
        is_sure = IDENTITY in in_name or (IDENTITY in described and not unasked)
    elif unasked:  # `get_order_invoice` is not "the order"
        is_sure = bool(described - {USER}) and not unanswered
    else:  # "the customer's order" is an order, so the customer alone counts for little
        is_sure = bool(in_name - {USER}) or not unanswered
    weight = weight_of(in_name) + len(described) + is_related
    same_words = len(set(stems(phrase)) & set(stems(_without_key(tool))))
    return WeighedTool(tool, is_sure, (weight, -len(unasked), same_words))


def _subjects(text: str) -> set[str]:
    found = set(senses(text)) - FILLER - LIGHT
    if _IDENTIFYING.search(text):
        found.add(IDENTITY)
    return found


def _without_key(tool: Tool) -> str:
    """`find_user_by_email` and `find_user_by_phone` are two ways to take one step."""
    return tool.spoken.partition(" by ")[0]
