"""What a conversation already holds. One that was imported before outlines were kept has only its turns and texts."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from naturali.agents.models import Conversation
from naturali.agents.services.conversations import erased_reference
from naturali.doors.imports.comparing import Addition, additions_of_piece
from naturali.doors.imports.digests import Digests
from naturali.doors.imports.exchanges import Exchange, Outline, as_stored, read_exchanges
from naturali.doors.imports.recording import Recording
from naturali.doors.models import ImportedConversation
from naturali.turns.doors import PAST_DOORS
from naturali.turns.models import Generation

Said = list[tuple[str, str]]


def outlines_of(record: ImportedConversation, recording: Recording) -> list[Outline] | None:
    """None if only its texts are left, and the recording does not begin with them."""
    if record.exchanges is not None:
        return [Outline(**each) for each in record.exchanges]
    said = _said_in(record.conversation, recording)
    exchanges = _up_to_last_turn(record.conversation, recording.digests)
    left_over = said[sum(len(exchange.said) for exchange in exchanges) :]
    if exchanges and not left_over:
        return [exchange.outline for exchange in exchanges]
    if recording.said[: len(said)] != said:
        return None
    later = _covered_by(left_over, recording.exchanges[len(exchanges) :])
    return [*(exchange.outline for exchange in exchanges), *later]


def holds_all_of(conversation: Conversation, recording: Recording) -> bool:
    """Going by the texts alone."""
    return bool(recording.said) and _said_in(conversation, recording)[: len(recording.said)] == recording.said


def former_conversations(project_id: str, recording: Recording) -> list[Conversation]:
    """Those that have its former ids, erased ones too."""
    ids = list(filter(None, recording.former_ids))
    ids += [erased_reference(project_id, id) for id in ids]
    return list(
        Conversation.objects.filter(project_id=project_id, external_id__in=ids).exclude(external_id="")
    )


def additions_beside(
    known: list[Outline], parts: Sequence[Conversation], recording: Recording
) -> list[Addition]:
    """What a session lacks whose other rows became conversations of their own."""
    held = {each for part in parts for each in _said_in(part, recording)}
    additions: list[Addition] = []
    places = count(len(known))
    for addition in additions_of_piece(known, recording.exchanges):
        said = recording.exchanges[addition.source].said
        if said and held.issuperset(said):
            continue
        additions.append(addition if addition.place < len(known) else replace(addition, place=next(places)))
    return additions


def _said_in(conversation: Conversation, recording: Recording) -> Said:
    reveal = recording.digests.masker.reveal
    return [(role, reveal(text)) for role, text in conversation.messages.values_list("role", "content")]


def _up_to_last_turn(conversation: Conversation, digests: Digests) -> list[Exchange]:
    """An imported turn holds all the messages before it."""
    turns = conversation.generations.filter(door__in=PAST_DOORS, status=Generation.Status.COMPLETED)
    last = turns.order_by("created_at").last()
    if last is None:
        return []
    exchanges = read_exchanges(
        list(map(as_stored, [*last.transcript.input, *last.transcript.output])), digests
    )
    exchanges[-1].outline.turn_id = last.pk
    return exchanges


def _covered_by(said: Said, exchanges: list[Exchange]) -> list[Outline]:
    """The exchanges that these texts stand for. Of the last, there may be only the user's words."""
    outlines = []
    left = len(said)
    for exchange in exchanges:
        if left <= 0:
            break
        is_whole = len(exchange.said) <= left
        outlines.append(exchange.outline if is_whole else replace(exchange.outline, answer=""))
        left -= len(exchange.said)
    return outlines
