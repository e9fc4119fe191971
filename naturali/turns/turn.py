"""A turn in progress, as stages and doors see it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import cached_property, partial
from typing import Any, Self, TypeVar

from django.db import transaction
from django.db.models import Model

from naturali.agents.models import Agent
from naturali.core import clock, sql
from naturali.core.actor import Actor, Role
from naturali.core.models import NAME_LENGTH
from naturali.core.text import shorten
from naturali.embeddings import Vector, get_embedder
from naturali.masking.masker import unseal
from naturali.turns import history, locking, storing
from naturali.turns.calls import calls_of_turn
from naturali.turns.counting.counters import PastCounter
from naturali.turns.facts import Call, PastCall, Said, TurnFacts
from naturali.turns.gaps import gap_named
from naturali.turns.masking import TurnMasker, keep_values, masker_of
from naturali.turns.models import Decision, Generation, Step, ToolCall, Transcript
from naturali.turns.parts.reading import is_loaded
from naturali.turns.series import Series
from naturali.turns.steps import first_step, read_step
from naturali.turns.withheld import Withheld, withheld_in

M = TypeVar("M", bound=Model)


class Turn:
    def __init__(
        self,
        generation: Generation,
        embed: Callable[[str], Vector] | None = None,
        series: Series | None = None,
    ) -> None:
        self.generation = generation
        self.series = series or Series()
        self._embed = embed
        self.is_repeat = False  # begun by an earlier request with the same idempotency key
        self._vectors: dict[str, Vector] = {}
        self.found = sql.Found()  # each look-up is made once, until the turn is next locked
        self._unsaved: list[Model] = []
        self._saved: list[Model] = []
        self._changed_values: set[str] = set()
        self._is_saving = False
        self._is_beginning = generation._state.adding  # until it is first locked, it has all its rows at hand

    @classmethod
    def load(cls, generation_id: str) -> Self:
        """For background work. Entry points use `selectors.access_turn`."""
        return cls(Generation.objects.select_related("agent").get(pk=generation_id))

    @property
    def id(self) -> str:
        return self.generation.id

    @property
    def project_id(self) -> str:
        return self.generation.project_id

    @property
    def agent(self) -> Agent | None:
        """None once the agent has been deleted."""
        return self.generation.agent

    @property
    def actor(self) -> Actor:
        """The agent, as the author of what its turn writes."""
        turn = self.generation
        return Actor("agent", turn.agent_id or "", turn.agent_name, turn.project_id, Role.MEMBER)

    @property
    def transcript(self) -> Transcript:
        if not Generation.transcript.is_cached(self.generation):
            self.reload_transcript()
        return self.generation.transcript

    @property
    def masker(self) -> TurnMasker:
        return masker_of(self.generation)

    @property
    def facts(self) -> TurnFacts:
        """With the real text, like all that checks are given."""
        turn, reveal = self.generation, self.masker.reveal
        return TurnFacts(
            message=reveal(turn.user_text),
            agent_id=turn.agent_id or "",
            agent_role=self.agent.role if self.agent else "",
            tenant=turn.tenant,
            end_user=turn.end_user,
            events=tuple(turn.events),
            tool_names=tuple(self.transcript.tool_names),
            metadata=reveal(turn.metadata or {}),
            new_input=reveal(turn.input_text),
            now=turn.occurred_at,
            gap=gap_named(turn.gap),
        )

    @cached_property
    def attempts(self) -> list[ToolCall]:
        return calls_of_turn(self.generation)

    @property
    def allowed_calls(self) -> list[ToolCall]:
        return [attempt for attempt in self.attempts if attempt.decision == Decision.ALLOW]

    @property
    def unanswered_calls(self) -> list[ToolCall]:
        """Those whose result the model has yet to read. One may be on record already, reported on its approval."""
        read = {message.get("tool_call_id") for message in self.transcript.output}
        return [
            attempt for attempt in self.allowed_calls if not attempt.outcome or attempt.call_id not in read
        ]

    @property
    def awaited_calls(self) -> list[ToolCall]:
        """The calls that were let through and have no result yet."""
        return [attempt for attempt in self.allowed_calls if not attempt.outcome]

    @cached_property
    def earlier_calls(self) -> list[PastCall]:
        """The calls made before this turn."""
        if self.series.calls is not None and not self.transcript.prior_calls:
            return self.series.calls
        return history.earlier_calls(self.generation)

    @property
    def made_calls(self) -> list[PastCall]:
        """Every call made so far, this turn's included."""
        return self.revealed_calls([*self.earlier_calls, *history.made_in_turn(self.attempts)])

    @property
    def delivered_texts(self) -> list[Said]:
        """Once the turn has its reply."""
        reply = self.generation.output_text
        texts = history.delivered_texts(self.attempts, self.earlier_calls, reply)
        distinct = {id(call): call for said in texts for call in said.calls}  # the texts share them
        real = dict(zip(distinct, self.revealed_calls(list(distinct.values())), strict=True))
        return [
            replace(said, text=self.masker.reveal(said.text), calls=[real[id(call)] for call in said.calls])
            for said in texts
        ]

    @cached_property
    def withheld(self) -> list[Withheld]:
        return withheld_in(self.generation)

    def made_in_turn(self) -> history.MadeInTurn:
        """With their real values."""
        if not self.masker.values:
            return history.MadeInTurn(self.attempts)
        return history.MadeInTurn(self.attempts, partial(history.revealed, reveal=self.masker.reveal))

    def describe(
        self, attempt: ToolCall, schema: dict[str, Any] | None, made: history.MadeInTurn | None = None
    ) -> Call:
        """The attempt as plain data, with the history that it could see. `made` is for describing many."""
        counter = PastCounter(self.generation, attempt)
        call = history.describe(attempt, (), (), schema, counter)
        args, text = self.masker.reveal(call.args), self.masker.reveal(call.assistant_text)
        seen = [
            *self.revealed_calls(self.earlier_calls),
            *(made or self.made_in_turn()).before(attempt.position),
        ]
        return replace(call, args=args, assistant_text=text, history=seen)

    def revealed_calls(self, calls: Sequence[PastCall]) -> list[PastCall]:
        if not self.masker.values:
            return list(calls)
        real = self.series.calls or []
        if calls[: len(real)] != real:
            real = []
        return [*real, *(history.revealed(call, self.masker.reveal) for call in calls[len(real) :])]

    def revealed_text(self, said: Said) -> Said:
        return replace(said, text=self.masker.reveal(said.text), calls=self.revealed_calls(said.calls))

    def hand_on(self) -> None:
        """To the next of its series: once it is over, and only while nothing else adds to its conversation."""
        self.series.note_finished(self.generation, self.revealed_calls(self.earlier_calls), self.attempts)

    def embed(self, text: str) -> Vector:
        """Each text is embedded once, however many stages ask. Raises `EmbedderUnavailable`."""
        if text not in self._vectors:
            embed = self._embed or get_embedder().embed
            self._vectors[text] = embed(text)
        return self._vectors[text]

    def add_instructions(self, text: str) -> None:
        """For the system prompt, after the caller's own."""
        text = self.masker.mask(text)
        self.transcript.instructions = "\n\n".join(filter(None, [self.transcript.instructions, text]))

    def add_context(self, text: str) -> None:
        """Reference text, which never reaches the model as a system message."""
        text = self.masker.mask(text)
        self.transcript.context = "\n\n".join(filter(None, [self.transcript.context, text]))

    def add_event(self, name: str) -> None:
        """During `begin`, later stages see it."""
        if name not in self.generation.events:
            self.generation.events.append(name)

    def note_usage(self, model: str, input_tokens: int = 0, output_tokens: int = 0) -> None:
        self.generation.model = model[:NAME_LENGTH]
        self.generation.input_tokens += input_tokens
        self.generation.output_tokens += output_tokens

    def add_step(
        self,
        kind: str,
        title: str,
        data: dict[str, Any],
        *,
        since: datetime | None = None,
        failed: bool = False,
        values: dict[str, Any] | None = None,
    ) -> None:
        """Add to the trace. `since` is when the work started, and `values` are among `Step.VALUES`."""
        now, data = clock.now(), self.masker.mask(data)
        step = Step(project_id=self.project_id, generation_id=self.id, kind=kind, data=data, failed=failed)
        step.title = shorten(title, NAME_LENGTH)
        step.started_at = since or now
        step.duration_ms = max(0, round((now - step.started_at).total_seconds() * 1000))
        for name, value in (values or {}).items():
            setattr(step, name, value)
        self.keep(step)

    def keep(self, *rows: Model) -> None:
        """Insert these rows with the pipeline's next write."""
        self._unsaved += rows

    def just_kept(self, model: type[M]) -> list[M]:
        """Since the turn began or was last locked. They have no ids of the database's making."""
        return [row for row in (*self._saved, *self._unsaved) if isinstance(row, model)]

    def step_from_begin(self, kind: str) -> dict[str, Any]:
        """The data of its first step of this kind."""
        if self._is_beginning:
            return next((step.data for step in self.just_kept(Step) if step.kind == kind), {})
        return read_step(self.found[first_step(self.generation, kind)])

    def note_changed(self, *names: str) -> None:
        """Within the turn's lock: save these of `Transcript.VALUES` with the pipeline's next write."""
        self._changed_values.update(name for name in names if is_loaded(self.transcript, name))

    def reload_transcript(self) -> None:
        locking.read_transcript(self.generation)

    @transaction.atomic(savepoint=False)
    def flush(self) -> None:
        """The pipeline calls this. Background work that adds a step calls it itself."""
        if self.generation.erased_at:  # what the model said meanwhile may be about the same customer
            self._unsaved = [row for row in self._unsaved if not isinstance(row, Step)]
            self._changed_values = set()
        names, self._changed_values = sorted(self._changed_values), set()
        storing.save_values(self.generation, names, [row for row in self._unsaved if isinstance(row, Step)])
        self.insert_kept(Model)
        keep_values(self.generation)

    def insert_kept(self, model: type[Model]) -> None:
        """Ahead of the rest, for a query that has to find them."""
        rows = [row for row in self._unsaved if isinstance(row, model)]
        sql.insert(*rows)
        self._saved += rows
        self._unsaved = [row for row in self._unsaved if not isinstance(row, model)]

    @contextmanager
    def saving(self) -> Iterator[None]:
        """A transaction that ends with a `flush`. One within another leaves both to the outer."""
        if self._is_saving:
            yield
            return
        self._is_saving = True
        try:
            with transaction.atomic():
                yield
                self.flush()
        finally:
            self._is_saving, self._changed_values = False, set()

    def lock(self, *look_ups: sql.LookUp) -> None:
        """Within a transaction: wait for other requests on this conversation or turn, and see what they did.

        The `look_ups` are answered as things stood before the wait.
        """
        self.masker.learn(unseal(locking.lock_conversation(self.project_id, self.generation.conversation_id)))
        self.found = locking.lock_turn(self.generation, look_ups)
        self.masker.read(self.generation.kept_values)
        self._saved, self._is_beginning = [], False
        self.__dict__.pop("attempts", None)
        self.__dict__.pop("earlier_calls", None)
