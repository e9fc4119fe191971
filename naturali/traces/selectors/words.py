"""What a search of the traces reads. It keeps no copy, so erasing and retention need not know of it."""

from typing import Any

from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.db.models.lookups import IsNull, Regex

from naturali.agents.models import Conversation
from naturali.core.search import MAX_WORDS, Joined, word_pattern
from naturali.turns.models import ToolCall

_OF_THE_TURN = ("user_text", "input_text", "output_text", "end_user", "tenant", "conversation_id")
_OF_A_CALL = ("name", "approval_id", "arguments", "edited_arguments", "result")
_WRAPPING = "\"'“”‘’<>(),;#.:?!"  # what comes along when an address or an id is pasted


def mentioning(query: str) -> Q:
    """Turns in which every word occurs: in what was said, in who it was said by, or in a call."""
    every = Q()
    for typed in query.split()[:MAX_WORDS]:
        word = typed.strip(_WRAPPING) or typed
        in_a_call = Regex(Joined(*_OF_A_CALL), word_pattern(word, in_json=True))
        calls = ToolCall.objects.filter(in_a_call, generation=OuterRef("pk"))
        named = Conversation.objects.filter(pk=OuterRef("conversation_id"), external_id__icontains=word)
        every &= Q(Regex(Joined(*_OF_THE_TURN), word_pattern(word))) | _any(named) | _any(calls)
    return every


def _any(rows: QuerySet[Any]) -> Q:
    """Asked for each turn. Given EXISTS, PostgreSQL searches the whole table first."""
    return Q(IsNull(Subquery(rows.order_by().values("pk")[:1]), False))
