"""The messages of a run: one trace, or several that share a turn."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from naturali.agents.projections.messages import assistant_message, function_call
from naturali.core.text import as_text
from naturali.doors.spans.conventions.account import Kind
from naturali.doors.spans.ledger import Entry, Ledger, Move
from naturali.doors.spans.model_calls import ModelCall, last_words, words_in
from naturali.doors.spans.span import as_time
from naturali.doors.spans.steps import Step, once_each
from naturali.doors.spans.threads import Thread, gives_reply, is_prose, main_thread, split_threads
from naturali.doors.spans.trees import Tree, split_by_end_user
from naturali.turns.gaps import CAPTURE_STATUS, Gap
from naturali.turns.shapes.keys import without
from naturali.turns.shapes.pieces import Json

_ANSWER_TOOLS = ("final_result", "final_answer")
_DETAILS = ("created_at", "model", "usage", "error", CAPTURE_STATUS)


@dataclass
class RunTurn:
    trace_id: str  # the one that it began in
    start: int
    messages: list[Json]  # the user's, then the agent's


@dataclass
class Run:
    history: list[Json]  # the instructions, and the earlier turns that the first model call was given
    turns: list[RunTurn]
    tools: list[Json] = field(default_factory=list)
    end_user: str = ""
    tenant: str = ""
    session: str = ""
    problems: list[str] = field(default_factory=list)

    @property
    def is_over(self) -> bool:
        """Whether its last turn has a reply or an error. Without content, the last model call may be either."""
        last = self.turns[-1].messages[-1]
        return (
            last["role"] == "assistant"
            and not last.get("tool_calls")
            and last.get(CAPTURE_STATUS) != Gap.REPLY
        )


def read_runs(tree: Tree) -> list[Run]:
    """One for each end user. None if no agent heard, said or did anything."""
    parts = split_by_end_user(tree)
    return [_Reader(part).read() for part in parts if part.model_calls or part.tool_runs or _stand_in(part)]


def _stand_in(tree: Tree) -> ModelCall | None:
    """Without a model's span, that of the agent may still say what was asked and answered."""
    calls = (ModelCall(step) for step in tree.steps if step.kind == Kind.OTHER)
    return next((call for call in calls if call.words and call.said), None)


class _Reader:
    def __init__(self, tree: Tree) -> None:
        self.has_model_spans = bool(tree.model_calls)
        if not self.has_model_spans and (stand_in := _stand_in(tree)):
            tree = Tree(tree.steps, [stand_in], tree.tool_runs)
        self.tree = tree
        self.threads = split_threads(tree)
        self.outer = self._outer_steps()
        self.stated_reply = next(
            filter(None, (ModelCall(step).reply for step in self._stating("output"))), ""
        )
        self.main = main_thread(self.threads, tree, self.stated_reply) if self.threads else Thread([[]])
        self.main_calls = set(self.main.calls)
        self.ledger = Ledger()

    def _outer_steps(self) -> list[Step]:
        """Those round all the model calls, outermost first. They may say what the user wrote and got."""
        calls = [call.step for call in self.tree.model_calls if not call.is_aside] or self.tree.tool_runs
        if not calls:
            return []
        round_last = set(calls[-1].ancestors())
        return [step for step in reversed(list(calls[0].ancestors())) if step in round_last]

    def _stating(self, side: str) -> list[Step]:
        stating = [step for step in self.outer if step.kind == Kind.OTHER]
        return [step for step in stating if getattr(step, side).is_whole]

    def read(self) -> Run:
        self._fill_ledger()
        starts = [calls[0].start for calls in self.main.turns[1:]]
        ends = [*starts, max(step.end for step in self.tree.steps) + 1]
        bounds = zip([self.tree.steps[0].start - 1, *starts], ends, strict=True)
        turns = [self._turn(calls, *bound) for calls, bound in zip(self.main.turns, bounds, strict=True)]
        steps = [*self.outer, *(step for call in self.main.calls for step in call.accounts), *self.tree.steps]
        return Run(
            history=self._history(),
            turns=turns,
            tools=once_each(tool for call in self.tree.model_calls for tool in call.tools),
            end_user=_first(step.end_user for step in steps),
            tenant=_first(step.tenant for step in steps),
            session=_first(step.session for step in steps),
            problems=self._problems(),
        )

    def _fill_ledger(self) -> None:
        since = {call: calls[0].start for calls in self.main.turns[1:] for call in calls}
        since |= dict.fromkeys(self.main.turns[0], 0)
        for call in self.tree.model_calls:
            self.ledger.take_call(call, since=since.get(call))
        self.ledger.take_runs(self.tree.tool_runs)

    def _history(self) -> list[Json]:
        if not self.main.calls or not self.main.first.is_captured:
            return []
        return [without(message, *_DETAILS) for message in self.main.first.history]

    def _problems(self) -> list[str]:
        """Of every model call, as a side call's output may hold a tool call too."""
        problems: dict[str, str] = {}
        for call in self.tree.model_calls:
            sides = {"output": call.output} | ({"input": call.input} if call in self.main_calls else {})
            for side, payload in sides.items():
                for cause in payload.problems:
                    problems.setdefault(cause, f"In the {side} of {call.step.label}, {cause}")
        return list(problems.values())

    def _turn(self, calls: list[ModelCall], start: int, end: int) -> RunTurn:
        own = set(calls)
        moves = self.ledger.moves_between(start, end)
        moves = [move for move in moves if move.source not in self.main_calls or move.source in own]
        since, until = (
            bisect_left(self.tree.model_calls, at, key=attrgetter("start")) for at in (start, end)
        )
        everyone = self.tree.model_calls[since:until]
        answer, entries = self._answer(calls, sorted(moves, key=lambda move: move.at))
        first = calls[0].step if calls else self.tree.tool_runs[0]
        began = start + 1 if calls is self.main.turns[0] else start
        heard = [without(message, *_DETAILS) for message in self._heard(calls)]
        heard[-1]["created_at"] = as_time(began).isoformat()

        reply = self._reply(calls, moves)
        error = "" if reply else self._error(calls)
        gap = self._gap(calls, entries, has_ended=bool(reply or error))
        ends_with_model = (
            calls and not calls[-1].requests and all(each.at <= calls[-1].start for each in entries)
        )
        if reply or error or not answer or ends_with_model:
            answer.append(assistant_message(reply))
        last = next(message for message in reversed(answer) if message["role"] == "assistant")
        details = {
            "created_at": as_time(max([first.end, *(call.end for call in everyone)])).isoformat(),
            "model": _first(call.model for call in reversed(calls)),
            "usage": _usage(everyone),
            "error": error,
            CAPTURE_STATUS: gap and gap.value,
        }
        last.update({key: value for key, value in details.items() if value})
        return RunTurn(first.span.trace_id, began, [*heard, *answer])

    def _heard(self, calls: list[ModelCall]) -> list[Json]:
        """The user's own words where the trace has them, and not the prompt that they were put into."""
        heard = calls[0].heard if calls and not calls[0].input.is_withheld else []
        stated = next(filter(None, (last_words(step.input.messages) for step in self._stating("input"))), [])
        if stated and words_in(stated[-1]) and len(self.main.turns) == 1:
            words = words_in(stated[-1])
            prompts = (words_in(message) for call in self.tree.model_calls for message in call.heard)
            if not heard or (words != words_in(heard[-1]) and any(words in prompt for prompt in prompts)):
                return stated
        return heard or [{"role": "user", "content": ""}]

    def _answer(self, calls: list[ModelCall], moves: list[Move]) -> tuple[list[Json], list[Entry]]:
        """All that comes before the reply, and the tool calls in that."""
        standing = set(_not_tried_again(calls))
        messages: list[Json] = []
        made: list[Entry] = []
        remark = ""
        for move in moves:
            is_main = move.source in standing
            entries = [
                each for each in move.entries if each.has_run or (is_main and not _is_answer(each, move))
            ]
            text = move.text if is_main and (entries or move.source is not calls[-1]) else ""
            if entries:
                messages += _call_messages(text or remark, entries)
                made += entries
                remark = ""
            else:
                remark = text or remark
        return messages, made

    def _reply(self, calls: list[ModelCall], moves: list[Move]) -> str:
        own = _last_words_of(calls[-1], moves) if calls else ""
        if calls is not self.main.turns[-1]:
            return own
        is_borne_out = any(gives_reply(thread, self.stated_reply) for thread in self.threads)
        if self.stated_reply and (is_borne_out or not all(call.has_output for call in calls)):
            return self.stated_reply
        if own or not calls:
            return own or self.stated_reply
        later = [
            each.last for each in self.threads if not each.last.is_aside and each.last.start > calls[-1].start
        ]
        written = _first(call.reply for call in reversed(later) if is_prose(call.reply))
        return _first(filter(is_prose, [self.stated_reply, written]))

    def _error(self, calls: list[ModelCall]) -> str:
        last = calls[-1].step if calls else self.tree.tool_runs[-1]
        failed = [*(each.step for each in calls[-1:]), *(self.outer if calls is self.main.turns[-1] else [])]
        return _first(step.span.error for step in failed if step is last or step.end >= last.end)

    def _gap(self, calls: list[ModelCall], entries: list[Entry], *, has_ended: bool) -> Gap | None:
        if not calls or not calls[0].is_captured or not all(call.has_output for call in calls):
            return Gap.CONTENT
        if any(entry.arguments is None for entry in entries) or not (self.has_model_spans or entries):
            return Gap.CONTENT
        first = self.main.first
        if first.step.previous_response_id or (first.so_far and not first.heard):
            return Gap.HISTORY
        if has_ended:
            return None
        return Gap.HISTORY if _has_holes(entries) else Gap.REPLY


def _has_holes(entries: list[Entry]) -> bool:
    """Of a turn that is cut off: whether spans are missing before its last call, too."""
    earlier = [entry for entry in entries if entry.at < entries[-1].at]
    return not all(entry.is_requested for entry in entries) or not all(entry.has_run for entry in earlier)


def _first(values: Iterable[str]) -> str:
    return next(filter(None, values), "")


def _not_tried_again(calls: list[ModelCall]) -> list[ModelCall]:
    """When a model is asked the same again, its first answer was thrown away."""
    following = [*calls[1:], None]
    return [
        call
        for call, after in zip(calls, following, strict=False)
        if not (after and call.is_captured and after.input.messages == call.input.messages)
    ]


def _is_answer(entry: Entry, move: Move) -> bool:
    """A structured answer comes as a call to a tool that does not exist."""
    declared = move.source.step.answer_tools if move.source else []
    return entry.request.name in (*declared, *_ANSWER_TOOLS)


def _last_words_of(call: ModelCall, moves: list[Move]) -> str:
    if call.reply and not call.output.is_withheld:
        return call.reply
    for move in reversed(moves):
        for entry in move.entries:
            if move.at >= call.start and _is_answer(entry, move) and entry.arguments:
                return _answer_text(entry.arguments)
    return ""


def _answer_text(arguments: Any) -> str:
    match arguments:
        case {"answer": str(text), **rest} if not rest:
            return text
    return as_text(arguments)


def _call_messages(text: str, entries: list[Entry]) -> list[Json]:
    calls = [function_call(each.request.id, each.request.name, each.arguments) for each in entries]
    results = [
        {"role": "tool", "tool_call_id": each.request.id} | each.result for each in entries if each.result
    ]
    return [assistant_message(text, calls), *results]


def _usage(calls: list[ModelCall]) -> Json:
    """Of all the turn's model calls, those of sub-agents and side calls too."""
    usage = {
        "input_tokens": sum(call.tokens[0] for call in calls),
        "output_tokens": sum(call.tokens[1] for call in calls),
    }
    return usage if any(usage.values()) else {}
