"""Which turn came before this one: by the messages that the caller sent again, or else by the conversation's id."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from naturali.core import sql
from naturali.core.crypto import digest
from naturali.core.text import canonical_json, text_of
from naturali.masking.stand_ins import forms_of
from naturali.turns.masking import masker_of
from naturali.turns.messages import Message, reply_text
from naturali.turns.models import DIGEST_LENGTH, Generation

_EXCHANGES_IN_A_KEY = 3  # few, so that a caller who trims its history is still recognised
_LOOKALIKES = 20
_AT_THE_SAME_TIME = timedelta(minutes=30)


@dataclass(slots=True)
class Exchange:
    """What the user wrote in one go, and all that the agent did about it."""

    user_texts: list[str] = field(default_factory=list)
    answer: list[Message] = field(default_factory=list)

    @property
    def reply(self) -> str:
        return reply_text(self.answer)


def split_exchanges(messages: Sequence[Message]) -> list[Exchange]:
    """The first holds any greeting, and never a user's text."""
    exchanges = [Exchange()]
    add_to_exchanges(exchanges, messages)
    return exchanges


def add_to_exchanges(exchanges: list[Exchange], messages: Sequence[Message]) -> None:
    for message in messages:
        if message["role"] == "user":
            if exchanges[-1].answer or not exchanges[-1].user_texts:
                exchanges.append(Exchange())
            exchanges[-1].user_texts.append(text_of(message.get("content")))
        elif message["role"] in ("assistant", "tool"):
            exchanges[-1].answer.append(message)


def place_in_thread(turn: Generation, with_greeting: Sequence[Exchange]) -> None:
    """Set an unsaved turn's `previous`, `number` and `thread_key`. The exchanges have the real text."""
    exchanges = with_greeting[1:]
    if turn.door_traits.is_rerun and turn.initiator:
        turn.previous = Generation.objects.filter(pk=turn.initiator.previous_id).first()
    elif turn.conversation_id or (exchanges and not turn.initiator):
        turn.thread_key = masker_of(turn).guard(_key_of(turn, exchanges)) if exchanges else ""
        # The messages come first: a caller who has a reply written anew leaves the latest turn out.
        earlier = exchanges if exchanges and exchanges[-1].answer else exchanges[:-1]
        turn.previous = _sent_again(turn, earlier) or _latest_in_conversation(turn)
    counted = turn.previous.number + bool(turn.input_text) if turn.previous else 0
    turn.number = max(counted, len(exchanges))


def _latest_in_conversation(turn: Generation) -> Generation | None:
    if not turn.conversation_id:
        return None
    statement = """
        SELECT * FROM turns_generation
        WHERE CAST(project_id AS text) = %s AND conversation_id = %s AND status != 'failed'
        ORDER BY created_at DESC LIMIT 1
    """
    return sql.first_row(Generation, statement, [turn.project_id, turn.conversation_id])


def _sent_again(turn: Generation, earlier: Sequence[Exchange]) -> Generation | None:
    """Nameless customers may open with the same words. The reply that each got tells them apart."""
    if not earlier:
        return None
    keys = forms_of(_key_of(turn, earlier))
    statement = f"""
        SELECT * FROM turns_generation
        WHERE CAST(project_id AS text) = %s AND thread_key IN ({sql.placeholders(keys)}) AND thread_key > ''
            AND status != 'failed'
        ORDER BY created_at DESC LIMIT %s
    """
    lookalikes = sql.rows(Generation, statement, [turn.project_id, *keys, _LOOKALIKES])
    reply, reveal = earlier[-1].reply.split(), masker_of(turn).reveal
    if same_reply := [each for each in lookalikes if reveal(each.output_text).split() == reply]:
        return _first_unanswered(same_reply)
    is_named = bool(turn.end_user or turn.conversation_id)
    return next((each for each in lookalikes if is_named or not each.output_text), None)


def _first_unanswered(twins: Sequence[Generation]) -> Generation:
    """Nothing tells these apart, so each customer gets one of their own while one is left."""
    newest = twins[0]
    recent = [each for each in twins if newest.occurred_at - each.occurred_at <= _AT_THE_SAME_TIME]
    if len(recent) == 1 or newest.conversation_id:
        return newest
    since = Generation.objects.filter(project_id=newest.project_id, occurred_at__gte=recent[-1].occurred_at)
    answered = set(since.filter(previous__in=recent).values_list("previous_id", flat=True))
    return next((each for each in recent if each.pk not in answered), newest)


def _key_of(turn: Generation, exchanges: Sequence[Exchange]) -> str:
    *before, last = exchanges[-_EXCHANGES_IN_A_KEY:]
    said = [[each.user_texts, each.reply] for each in before]
    owner = [turn.project_id, turn.tenant, turn.end_user, turn.conversation_id]
    return digest(canonical_json([owner, said, last.user_texts]))[:DIGEST_LENGTH]
