"""Which conversation a recording belongs to, and what it adds to it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import count
from operator import or_
from typing import Any

from django.db.models import F, Q, QuerySet, TextField, Value
from django.db.models.functions import Left, Length

from naturali.agents.models import Agent, Conversation
from naturali.agents.services.conversations import erased_reference, find_by_reference, is_erased
from naturali.core import clock
from naturali.core.crypto import digest
from naturali.core.models import OWNER_LENGTH
from naturali.core.text import composed, spellings
from naturali.doors.imports.comparing import Addition, additions_of_piece, additions_of_whole
from naturali.doors.imports.digests import Digests
from naturali.doors.imports.earlier import additions_beside, former_conversations, holds_all_of, outlines_of
from naturali.doors.imports.exchanges import MARK_LENGTH, Outline, split_marks
from naturali.doors.imports.recording import Recording
from naturali.doors.imports.tally import Tally
from naturali.doors.models import HEAD_LENGTH, OUTLINE_HEAD, ImportedConversation
from naturali.masking.masker import Masker
from naturali.masking.stand_ins import forms_of
from naturali.turns.doors import LIVE_DOORS
from naturali.turns.masking import mask_messages
from naturali.turns.models import CountedCall

Records = QuerySet[ImportedConversation]

_MOST_MARKS = 100
_MOST_IDS = 2000  # in one query


@dataclass
class Placement:
    record: ImportedConversation | None = None  # None if nothing is to be written; unsaved if it is new
    known: list[Outline] = field(default_factory=list)
    additions: list[Addition] = field(default_factory=list)
    is_new: bool = False
    is_different: bool = False
    is_erased: bool = False
    held_by: list[Conversation] = field(default_factory=list)  # imported ones that hold its turns already
    renamed: str = ""  # the record that had it under a former id

    @property
    def tally(self) -> Tally:
        if not self.record:
            return Tally(skipped=1, erased=int(self.is_erased))
        has_grown = not self.is_new and not self.record.conversation.is_importing
        turns = sum(bool(addition.outline.answer) for addition in self.additions)
        return Tally(imported=1, extended=int(has_grown), different=int(self.is_different), turns=turns)


def read_recording(agent: Agent, recorded: dict[str, Any]) -> Recording:
    """With its digests in the form that the project has them in, if it has them."""
    masker = Masker(agent.project_id, agent.project.masked_kinds)
    mask_messages(masker, recorded["messages"])
    recording = _with_digests(recorded, Digests(masker))
    if stored := _stored_otherwise(agent, recording):
        return _with_digests(recorded, Digests(masker, stored))
    return recording


def _with_digests(recorded: dict[str, Any], digests: Digests) -> Recording:
    recording = Recording(**recorded, digests=digests)
    if recording.id_is_made_up:  # from its messages
        recording.id = digests.choose(recording.id, recording.messages)
    return recording


def _stored_otherwise(agent: Agent, recording: Recording) -> set[str]:
    """Nothing, and no query, unless it may hold a value of some kind."""
    others = recording.other_digests
    if not others:
        return set()
    alike = _records(agent).filter(id_is_made_up=True, opening__in=forms_of(digest(recording.first_words)))
    named = _named(agent, recording, alike)
    marks = [each for each in others if len(each) == MARK_LENGTH][:_MOST_MARKS]
    digests = [each for each in others if len(each) != MARK_LENGTH]
    differs = reduce(
        or_, (Q(outline__contains=mark) for mark in marks), Q(opening__in=digests) | Q(occasion__in=digests)
    )
    rows = named.filter(differs).order_by(Length("outline").desc())
    stored = rows.values_list("outline", "opening", "occasion", "conversation__external_id")[:_MOST_MARKS]
    return {each for outline, *rest in stored for each in (*split_marks(outline), *rest)}


def place(agent: Agent, recording: Recording, unsaved: Iterable[ImportedConversation] = ()) -> Placement:
    """`unsaved` are those that a preview has pretended to import."""
    # The free id comes first. Should another import take it after this, saving fails and we look again.
    namesake = find_by_reference(agent.project_id, recording.id)
    free_id = _free_id(agent, recording) if namesake else recording.id
    if _was_erased(agent, recording):
        return Placement(is_erased=True)
    pretended = list(unsaved)
    if recording.former_ids and not pretended and (placement := _place_in_former(agent, recording)):
        return placement
    replaced = [record.pk for record in pretended]
    for record in (*pretended, *_candidates(agent, recording).exclude(pk__in=replaced)):
        if placement := _place_in(record, agent, recording):
            return placement
    if namesake and _may_be_erased(namesake, recording):
        return Placement(is_erased=True)
    if namesake and _was_seen_live(namesake, agent, recording):
        return Placement()
    is_different = bool(namesake or pretended) and not recording.id_is_made_up
    return replace(place_anew(agent, recording, free_id), is_different=is_different)


def place_anew(agent: Agent, recording: Recording, free_id: str) -> Placement:
    return Placement(_new_record(agent, recording, free_id), [], _additions([], recording) or [], is_new=True)


def are_all_new(agent: Agent, recordings: Sequence[Recording]) -> bool:
    """One query in place of several for each. False if `place` could find anything for one of them."""
    project_id = agent.project_id
    ids = [id for each in recordings for id in (each.id, *each.former_ids)]
    if len(ids) > _MOST_IDS:
        return False
    external_ids = [*ids, *(erased_reference(project_id, id) for id in ids)]
    named = Conversation.objects.filter(project_id=project_id, external_id__in=external_ids)
    with_our_id = Conversation.objects.filter(pk__in=ids)
    records = ImportedConversation.objects.values("pk")
    own = records.filter(project_id=project_id)
    found = named.exclude(external_id="").values("pk").order_by()
    return not found.union(
        with_our_id.values("pk").order_by(),
        own.filter(reference__in=[reference_of(project_id, each.id) for each in recordings]),
        own.filter(opening__in=[each.opening for each in recordings if each.id_is_made_up]),
        records.filter(tombstone__in=[mark for each in recordings for mark in _tombstones(agent, each)]),
        all=True,
    ).exists()


def reference_of(project_id: str, id: str) -> str:
    return digest(f"{project_id} {id}")


def tombstone_of(name: str, end_user: str) -> str:
    """`name` is a reference, or the opening of a conversation that has no id."""
    return digest(f"{name} {composed(end_user)}")


def has_gone_live(conversation: Conversation) -> bool:
    live_calls = CountedCall.objects.filter(conversation_id=conversation.pk, is_live=True)
    return conversation.generations.filter(door__in=LIVE_DOORS).exists() or live_calls.exists()


def _records(agent: Agent) -> Records:
    return ImportedConversation.objects.filter(project_id=agent.project_id)


def _named(agent: Agent, recording: Recording, *alike: Records) -> Records:
    """Those with its id and, if that is made up, these too. Asked with OR, SQLite reads all of the project's."""
    named = _records(agent).filter(reference=reference_of(agent.project_id, recording.id))
    if not recording.id_is_made_up:
        return named
    ids = named.values("pk").union(*(each.values("pk") for each in alike), all=True)
    return ImportedConversation.objects.filter(pk__in=ids)


def _candidates(agent: Agent, recording: Recording) -> Records:
    """The database leaves out those that went another way, as thousands may open with "Hi"."""
    named = _named(agent, recording, *_beginning_alike(agent, recording))
    records = named.filter(tombstone="").select_related("conversation")
    if not recording.is_piece:
        outline = Value(recording.outline, TextField())
        records = records.alias(start=Left("outline", len(recording.outline) or 1, output_field=TextField()))
        is_earlier = Q(outline=Left(outline, Length(F("outline")), output_field=TextField()))
        records = records.filter(is_earlier | Q(start=outline))
    if recording.id_is_made_up:
        records = records.filter(~Q(outline=recording.outline) | Q(occasion__in=["", recording.occasion]))
        is_theirs = Q(conversation__end_user__in=spellings(recording.end_user))
        records = records.filter(
            is_theirs | Q(exchanges__isnull=True, conversation__external_id=recording.id)
        )
    return records.order_by(Length("outline").desc(), "conversation__created_at")


def _beginning_alike(agent: Agent, recording: Recording) -> list[Records]:
    """Those that may be its earlier states, and its later ones. Each is one search of an index."""
    alike = _records(agent).filter(id_is_made_up=True, opening=recording.opening).alias(head=OUTLINE_HEAD)
    if recording.is_piece:
        return [alike]
    head = recording.outline[:HEAD_LENGTH]
    earlier = alike.filter(head__in=[head[:end] for end in range(0, len(head) + 1, MARK_LENGTH)])
    later = alike.filter(head__gt=head, head__lt=f"{head}z")  # no mark begins with a later letter
    return [earlier, later]


def _place_in_former(agent: Agent, recording: Recording) -> Placement | None:
    """Before outlines were kept, each row of a session became a conversation. The first of them grows."""
    formers = former_conversations(agent.project_id, recording)
    if any(_may_be_erased(each, recording) for each in formers):
        return Placement(is_erased=True)
    formers = [each for each in formers if _has_same_parties(each, agent, recording)]
    is_unclaimed = Q(
        exchanges__isnull=True,
        reference__in=[reference_of(agent.project_id, each.external_id) for each in formers],
    )
    records = _records(agent).filter(conversation__in=formers, opening=recording.opening, tombstone="")
    records = records.filter(is_unclaimed | Q(reference=reference_of(agent.project_id, recording.id)))
    for record in records.select_related("conversation").order_by("conversation__created_at", "pk"):
        parts = [each for each in formers if each.pk != record.pk]
        if placement := _place_in(record, agent, recording, parts):
            return replace(placement, held_by=formers, renamed=record.pk)
    return None


def _place_in(
    record: ImportedConversation, agent: Agent, recording: Recording, parts: Sequence[Conversation] = ()
) -> Placement | None:
    conversation = record.conversation
    exactly = recording.id_is_made_up and record.exchanges is not None
    if not _has_same_parties(conversation, agent, recording, exactly=exactly):
        return None
    known = outlines_of(record, recording)
    if known is None:
        return Placement() if holds_all_of(conversation, recording) else None
    additions = additions_beside(known, parts, recording) if parts else _additions(known, recording)
    if additions is None or _is_on_another_occasion(record, known, recording):
        return None
    if has_gone_live(conversation):
        return None if additions else Placement()
    if not additions:
        return Placement(held_by=[conversation])
    return Placement(record, known, additions)


def _additions(known: list[Outline], recording: Recording) -> list[Addition] | None:
    if recording.is_piece:
        return additions_of_piece(known, recording.exchanges)
    return additions_of_whole(known, recording.exchanges)


def _has_same_parties(
    conversation: Conversation, agent: Agent, recording: Recording, *, exactly: bool = False
) -> bool:
    """Under its own id, a conversation may come to name its end user later. So may one that has no outline."""
    if conversation.agent_ids and agent.id not in conversation.agent_ids:
        return False
    pairs = [(conversation.end_user, recording.end_user), (conversation.tenant, recording.tenant)]
    if exactly:
        return all(composed(old) == composed(new) for old, new in pairs)
    return all(_may_be_same(old, new) for old, new in pairs)


def _may_be_same(old: str, new: str) -> bool:
    return composed(old) == composed(new) or not old or not new


def _is_on_another_occasion(record: ImportedConversation, known: list[Outline], recording: Recording) -> bool:
    """Two customers may say the same and get the same answer."""
    if not (recording.id_is_made_up and known and recording.exchanges):
        return False
    old, new = known[0].times, recording.exchanges[0].outline.times
    if old and new and known[0].answer:
        return old[0] != new[0]
    return record.outline == recording.outline and record.occasion not in ("", recording.occasion)


def _was_seen_live(namesake: Conversation, agent: Agent, recording: Recording) -> bool:
    is_imported = ImportedConversation.objects.filter(pk=namesake.pk).exists()
    if is_imported and not has_gone_live(namesake):
        return False
    return _has_same_parties(namesake, agent, recording, exactly=recording.id_is_made_up) and holds_all_of(
        namesake, recording
    )


def _tombstones(agent: Agent, recording: Recording) -> list[str]:
    names = [reference_of(agent.project_id, recording.id), *forms_of(digest(recording.first_words))]
    return [tombstone_of(name, recording.end_user) for name in names]


def _was_erased(agent: Agent, recording: Recording) -> bool:
    # Asked for the project too, SQLite reads all of the project's records.
    erased = ImportedConversation.objects.filter(tombstone__in=_tombstones(agent, recording))
    owners = erased.values_list("project_id", "conversation__tenant")
    tenants = [tenant for project_id, tenant in owners if project_id == agent.project_id]
    return any(_may_be_same(tenant, recording.tenant) for tenant in tenants)


def _may_be_erased(namesake: Conversation, recording: Recording) -> bool:
    """Unless it is known to be someone else's, what has the id of an erased conversation stays out."""
    records = ImportedConversation.objects.filter(project_id=namesake.project_id).exclude(tombstone="")
    if is_erased(namesake) and not records.filter(pk=namesake.pk).exists():
        return True
    same_id = records.filter(reference=reference_of(namesake.project_id, recording.id))
    return not recording.end_user and same_id.exists()


def _free_id(agent: Agent, recording: Recording) -> str:
    namesakes = _records(agent).filter(reference=reference_of(agent.project_id, recording.id)).count()
    ids = _numbered(recording.id, start=max(2, namesakes + 1))
    return next(id for id in ids if not find_by_reference(agent.project_id, id))


def _numbered(id: str, start: int) -> Iterator[str]:
    for number in count(start):
        suffix = f" ({number})"
        yield id[: OWNER_LENGTH - len(suffix)] + suffix


def _new_record(agent: Agent, recording: Recording, external_id: str) -> ImportedConversation:
    conversation = Conversation(
        project_id=agent.project_id,
        external_id=external_id,
        end_user=recording.end_user,
        tenant=recording.tenant,
        agent_ids=[agent.id],
        is_importing=True,
        created_at=recording.began_at or clock.now(),
    )
    return ImportedConversation(
        conversation=conversation,
        project_id=agent.project_id,
        reference=reference_of(agent.project_id, recording.id),
        id_is_made_up=recording.id_is_made_up,
        opening=recording.opening,
        exchanges=[],
    )
