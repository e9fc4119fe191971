"""Plays recorded conversations through the pipeline. They are judged and traced, and have no other effect."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from itertools import islice, repeat
from typing import Any

from django.db import IntegrityError, transaction

from memory.services.runs import queue_rules
from naturali.agents.models import Agent, Conversation
from naturali.agents.services.conversations import append_input, join_conversation
from naturali.agents.services.kept_values import mask_message
from naturali.core import clock
from naturali.core.actor import Actor, Can
from naturali.doors.imports.comparing import Addition
from naturali.doors.imports.embedding import embedding_ahead
from naturali.doors.imports.exchanges import Exchange, Outline, joined, turn_times
from naturali.doors.imports.placing import (
    Placement,
    are_all_new,
    has_gone_live,
    place,
    place_anew,
    read_recording,
    reference_of,
    tombstone_of,
)
from naturali.doors.imports.recording import Recording
from naturali.doors.imports.tally import Tally
from naturali.doors.imports.turns import finish_exchange, finish_exchange_again, request_for
from naturali.doors.models import ImportedConversation
from naturali.embeddings import Vector
from naturali.turns import pipeline
from naturali.turns.counting.record import uncount_turn
from naturali.turns.doors import Door
from naturali.turns.erasing import conversations_of
from naturali.turns.locking import lock_conversation
from naturali.turns.models import Generation
from naturali.turns.series import Series
from naturali.turns.turn import Turn

_FORESEEN_AT_ONCE = 50


def import_conversations(
    *,
    actor: Actor,
    agent: Agent,
    conversations: Iterable[dict[str, Any]],
    extract: bool = False,
) -> Tally:
    """Each is a validated `RecordedConversationSerializer`. With `extract`, memory rules read the turns.

    One with `is_piece` may hold only some turns of the session with its id, or repeat earlier ones, and pieces may
    come in any order. Its own messages have their `created_at`, and repeated ones none.
    """
    actor.require(Can.MANAGE)
    tally = Tally()
    for recorded in conversations:
        tally.add(_import(actor, agent, read_recording(agent, recorded), extract))
    return tally


def forecast_import(*, actor: Actor, agent: Agent, conversations: Iterable[dict[str, Any]]) -> Tally:
    """What importing these, one after another, would do. It writes nothing."""
    actor.require(Can.MANAGE)
    tally = Tally()
    pretended: dict[str, dict[str, ImportedConversation]] = defaultdict(dict)
    for recording, is_new in _with_novelty(agent, conversations):
        alike = pretended[recording.opening if recording.id_is_made_up else recording.id]
        if is_new and not alike:
            placement = place_anew(agent, recording, recording.id)
        else:
            placement = place(agent, recording, alike.values())
        tally.add(placement.tally)
        if record := placement.record:
            outlines = list(placement.known)
            for addition in placement.additions:
                outlines[addition.place : addition.place + 1] = [addition.outline]
            _note(record, outlines, recording)
            record.conversation.is_importing = False
            alike[record.pk] = record
    return tally


def _with_novelty(agent: Agent, conversations: Iterable[dict[str, Any]]) -> Iterator[tuple[Recording, bool]]:
    """Each, and whether it is sure to be new."""
    recordings = (read_recording(agent, recorded) for recorded in conversations)
    while batch := list(islice(recordings, _FORESEEN_AT_ONCE)):
        yield from zip(batch, repeat(are_all_new(agent, batch)))


class _Overtaken(Exception):
    """Another import, a live turn or an erasure has changed the conversation since we looked."""


def _import(actor: Actor, agent: Agent, recording: Recording, extract: bool) -> Tally:
    turns_written = 0
    while True:
        placement = place(agent, recording)
        tally = placement.tally
        if placement.record:
            player = _Player(actor, agent, recording, placement.record, placement, extract)
            try:
                player.play()
            except _Overtaken:
                turns_written += player.turns
                continue
        _name_what_holds_it(agent, recording, placement)
        tally.turns += turns_written
        return tally


def _name_what_holds_it(agent: Agent, recording: Recording, placement: Placement) -> None:
    """A later log may say whose it is, which erasing needs, or which session."""
    if recording.end_user:
        for held in placement.held_by:
            unnamed = Conversation.objects.filter(pk=held.pk, end_user="", status="open")
            unnamed.update(end_user=recording.end_user, tenant=recording.tenant or held.tenant)
    if placement.renamed:
        ImportedConversation.objects.filter(pk=placement.renamed, tombstone="").update(
            reference=reference_of(agent.project_id, recording.id), id_is_made_up=recording.id_is_made_up
        )


class _Player:
    """Each exchange is saved whole, with its outline, so an import that is cut short leaves no half of a turn."""

    def __init__(
        self,
        actor: Actor,
        agent: Agent,
        recording: Recording,
        record: ImportedConversation,
        placement: Placement,
        extract: bool,
    ) -> None:
        self.turns = 0
        self._actor, self._agent, self._recording, self._extract = actor, agent, recording, extract
        self._record, self._conversation = record, record.conversation
        self._known, self._additions = list(placement.known), placement.additions
        self._is_saved = not placement.is_new
        self._series = Series()

    def play(self) -> None:
        times = turn_times(self._recording.exchanges, self._recording.began_at or clock.now())
        exchanges = (self._recording.exchanges[addition.source] for addition in self._additions)
        with embedding_ahead(each.user_text for each in exchanges if each.is_answered) as embed:
            for addition in self._additions:
                self._add(addition, times[addition.source], embed)
        if not self._is_saved:  # nothing was said in it
            self._conversation.is_importing = False
            with transaction.atomic():
                self._create()

    def _add(self, addition: Addition, occurred_at: datetime, embed: Callable[[str], Vector]) -> None:
        exchange = self._recording.exchanges[addition.source]
        cut_off = self._turn_at(addition.place)
        prepared = None
        if exchange.is_answered and not cut_off:  # rules embed the message, which no transaction waits for
            request = request_for(
                self._recording, exchange, self._agent, self._conversation, Door.IMPORT, self._series
            )
            request = replace(request, source="import", occurred_at=occurred_at, embed=embed)
            prepared = pipeline.prepare_turn(actor=self._actor, request=request)
        with transaction.atomic():
            self._claim()
            if prepared and addition.place < len(self._known):  # retention has left only its counts
                uncount_turn(self._conversation.pk, self._known[addition.place].turn_id)
            turn = prepared.save() if prepared else cut_off
            if turn:
                self._complete(turn, exchange, is_cut_off=bool(cut_off))
            else:
                self._keep_last_words(exchange)
            self._remember(addition, turn.id if turn else "")
        self.turns += bool(turn)
        if cut_off:  # its calls have changed, and it may be any of the earlier turns
            self._series = Series()
        elif turn and addition is not self._additions[-1]:
            turn.hand_on()

    def _turn_at(self, place: int) -> Turn | None:
        """None also once retention has deleted it."""
        if place >= len(self._known):
            return None
        generation = Generation.objects.filter(pk=self._known[place].turn_id).first()
        return Turn(generation) if generation else None

    def _claim(self) -> None:
        if not self._is_saved:
            self._create()
            return
        lock_conversation(self._conversation.project_id, self._conversation.pk)
        unchanged = ImportedConversation.objects.filter(
            pk=self._record.pk, outline=self._record.outline, tombstone=""
        )
        if not unchanged.exists() or has_gone_live(self._conversation):
            raise _Overtaken

    def _create(self) -> None:
        try:
            self._conversation.save(force_insert=True)
        except IntegrityError:  # its id has been taken
            raise _Overtaken from None
        self._record.save(force_insert=True)
        self._is_saved = True

    def _complete(self, turn: Turn, exchange: Exchange, *, is_cut_off: bool) -> None:
        if is_cut_off:
            self._join()
            finish_exchange_again(turn, self._recording, exchange)
        else:
            finish_exchange(turn, self._recording, exchange)
        if self._extract and turn.generation.status == Generation.Status.COMPLETED:
            queue_rules(turn.generation)

    def _keep_last_words(self, exchange: Exchange) -> None:
        self._join()
        for role, text in exchange.said:
            append_input(self._conversation, mask_message(self._conversation, role, text))

    def _join(self) -> None:
        recording, conversation = self._recording, self._conversation
        end_user, tenant = (
            recording.end_user or conversation.end_user,
            recording.tenant or conversation.tenant,
        )
        join_conversation(conversation, agent_id=self._agent.id, end_user=end_user, tenant=tenant)

    def _remember(self, addition: Addition, turn_id: str) -> None:
        self._known[addition.place : addition.place + 1] = [replace(addition.outline, turn_id=turn_id)]
        _note(self._record, self._known, self._recording)
        self._record.save(update_fields=["exchanges", "outline", "occasion"])
        if addition is self._additions[-1]:
            Conversation.objects.filter(pk=self._conversation.pk).update(is_importing=False)


def _note(record: ImportedConversation, outlines: list[Outline], recording: Recording) -> None:
    record.exchanges = [vars(outline) for outline in outlines]
    record.outline, record.occasion = joined(outlines), recording.occasion


def erase_end_user(*, project_id: str, end_user: str, tenant: str) -> None:
    """Of their conversations, only enough stays to keep them from being imported again."""
    theirs = conversations_of(project_id=project_id, end_user=end_user, tenant=tenant)
    for record in ImportedConversation.objects.filter(conversation__in=theirs, tombstone=""):
        name = record.opening if record.id_is_made_up else record.reference
        record.tombstone = tombstone_of(name, end_user)
        record.exchanges, record.outline, record.opening, record.occasion = [], "", "", ""
        record.save()
