"""How an app joins a turn. `settings.NATURALI_STAGES` lists the stage classes, as `MIDDLEWARE` does for requests."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import Any

from django.conf import settings
from django.utils.module_loading import import_string

from naturali.core.sql import LookUp
from naturali.telemetry.spans import Span
from naturali.turns.facts import Call, Said
from naturali.turns.models import Decision, ToolCall
from naturali.turns.turn import Turn


@dataclass(frozen=True, slots=True)
class Ruling:
    decision: Decision = Decision.ALLOW
    reason: str = ""  # for the model and the reviewer: why it stopped, and what to do first
    rule_ids: Sequence[str] = ()  # the rules that stopped it
    approval_id: str = ""
    arguments: dict[str, Any] | None = None  # with ALLOW: run these instead, for `reason`
    result: Any = None  # with HOLD or HANDLED: what the model is told
    findings: Any = None  # the stage's own notes, which it gets back in `record_call`
    evidence: str = ""  # the part of `reason` that is about this call: what the checks found


@dataclass(frozen=True, slots=True)
class BuiltinTool:
    """A tool that Naturali runs itself, in every door. `run` may raise a `ServiceError` for the model to read."""

    name: str
    description: str
    parameters: dict[str, Any]  # JSON Schema; arguments are checked against it before `run`
    run: Callable[[Turn, dict[str, Any]], Any]  # called outside any transaction
    is_chosen: bool = False  # an agent has it only if it was set up with it


class Moment(Enum):
    BEGIN = auto()
    JUDGE = auto()  # a call or a reply
    COMPLETE = auto()


class Stage:
    """One instance serves every turn and thread: keep state on the turn."""

    def look_ups(self, turn: Turn, moment: Moment) -> Sequence[LookUp]:
        """What it is about to read from `turn.found`, so that one statement answers every stage.

        Only what another request on the turn cannot change: they are asked before its lock is held.
        """
        return ()

    def offer_tools(self, turn: Turn) -> Sequence[BuiltinTool]:
        """Runs before `begin`, and again when one of them is called."""
        return ()

    def begin(self, turn: Turn) -> None:
        """Add instructions, context, events and steps.

        No transaction is open and the generation has no row yet: write only through `turn.keep`.
        """

    def rule_on_call(self, turn: Turn, call: Call) -> Ruling:
        """Allow, hold or block; the strictest ruling wins. Writes nothing, as it is asked again at release."""
        return Ruling()

    def settle_call(self, turn: Turn, attempt: ToolCall, call: Call, ruling: Ruling) -> Ruling:
        """The last word on a gated call of a live turn that is not blocked. In the gate's transaction.

        When a held call is retried, `attempt.approval_id` is already set.
        """
        return ruling

    def record_call(self, turn: Turn, attempt: ToolCall, own: Ruling) -> None:
        """Once for each attempt, ungated ones too, saved with its final decision. In its transaction."""

    def record_result(self, turn: Turn, attempt: ToolCall) -> str:
        """The result of a call has been saved. In its transaction. Returns instructions for its caller to add."""
        return ""

    def may_stop_calls(self, turn: Turn, tool_names: Sequence[str]) -> bool:
        """Whether `rule_on_call` may hold or block a call to one of these tools. The model's text then waits."""
        return False

    def guarded_beyond(self, turn: Turn, tool_names: Sequence[str]) -> Sequence[str]:
        """The names, or patterns, of other tools whose calls it may hold or block."""
        return ()

    def may_stop_replies(self, turn: Turn) -> bool:
        """Whether `rule_on_reply` may block the next text. It then waits, and is not streamed."""
        return False

    def rule_on_reply(self, turn: Turn, said: Said) -> Ruling:
        """Allow or block a text before the user sees it. Writes nothing, as our own words are tried too."""
        return Ruling()

    def record_reply(self, turn: Turn, own: Ruling) -> Sequence[str]:
        """After `rule_on_reply` on a text of the agent's, in its transaction. Returns the ids of its firings."""
        return ()

    def react(self, turn: Turn, event: str) -> None:
        """An event occurred for the first time, after `begin`. In a transaction."""

    def complete(self, turn: Turn) -> None:
        """The turn completed, once. In its transaction: enqueue anything slow."""

    def reopen(self, turn: Turn) -> None:
        """A past turn had been cut off in its log. In this transaction, it completes again with the rest."""

    def mask_again(self, turn: Turn) -> None:
        """Its masker knows of a value that was stored in the clear. In a transaction."""

    def describe_spans(self, turn: Turn) -> Iterable[Span]:
        """A turn that is exported has completed or failed. After its transaction."""
        return ()


def look_ups_at(turn: Turn, moment: Moment) -> list[LookUp]:
    return [look_up for stage in all_stages() for look_up in stage.look_ups(turn, moment)]


@cache
def all_stages() -> tuple[Stage, ...]:
    return tuple(import_string(path)() for path in settings.NATURALI_STAGES)
