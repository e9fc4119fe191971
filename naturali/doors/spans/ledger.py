"""Each tool call once, though it shows in a model's output, in a span of its own and in every later input."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from naturali.core.text import canonical_json
from naturali.doors.spans.model_calls import ModelCall, Request, is_unique, requests_in, words_in
from naturali.doors.spans.quirks import is_item_id
from naturali.doors.spans.steps import Step
from naturali.doors.spans.trees import names_agree
from naturali.turns.shapes.pieces import Json


@dataclass(eq=False)
class Entry:
    """A tool call."""

    request: Request
    at: int
    has_arguments: bool
    is_requested: bool = True  # by a model, and not by the agent's own code
    run: Step | None = None
    heard_result: Json | None = None  # the message in which a model got it

    @property
    def has_run(self) -> bool:
        return bool(self.run or self.heard_result)

    @property
    def arguments(self) -> Any:
        """None if they were not captured."""
        if self.has_arguments:
            return self.request.arguments
        return self.run.arguments if self.run else None

    @property
    def result(self) -> Json | None:
        """What the model read counts, as it does at the gateway. Only the tool's own span knows that it raised."""
        told = self.heard_result or (self.run.result if self.run else None)
        if self.run and self.run.span.error:
            return {"content": (told or {}).get("content") or self.run.span.error, "is_error": True}
        if self.run and (self.run.result or {}).get("is_error"):
            return {"content": (told or {}).get("content"), "is_error": True}
        if told:
            return {key: told[key] for key in ("content", "is_error") if key in told}
        return {"content": ""} if self.run else None


@dataclass(eq=False)
class Move:
    """One message of the agent's."""

    at: int
    text: str = ""
    entries: list[Entry] = field(default_factory=list)
    source: ModelCall | None = None


class Ledger:
    def __init__(self) -> None:
        self.moves: list[Move] = []
        self.entries: list[Entry] = []
        self._by_id: dict[str, list[Entry]] = defaultdict(list)

    def take_call(self, call: ModelCall, *, since: int | None) -> None:
        """`since` is when its turn began. It is None for a side call, whose input may quote calls and adds none."""
        earlier = call.input.messages[: len(call.input.messages) - len(call.so_far)]
        for message in earlier:
            if is_unique(message.get("tool_call_id", "")):
                self._take_result(message, call)
        self._take_input(call, since)
        for message in call.said:
            self._take_output(message, call)

    def _take_input(self, call: ModelCall, since: int | None) -> None:
        unclaimed = [entry for entry in self.entries if entry.at >= (since or 0)]
        claimed: dict[str, list[Entry]] = defaultdict(list)  # by the id that this input gives them
        for message in call.so_far:
            unseen = Move(call.start - 1, words_in(message), source=call)
            for request in requests_in(message):
                entry = _claim(unclaimed, request)
                if entry is None and since is not None:  # the span of the call that asked for it is missing
                    entry = Entry(request, call.start, has_arguments=not call.input.is_withheld)
                    unseen.entries.append(entry)
                if entry:
                    claimed[request.id].append(entry)
            if unseen.entries:
                self._add(unseen)
            if message["role"] == "tool":
                its = claimed[message["tool_call_id"]] or _by_item_id(unclaimed, message)
                self._take_result(message, call, its)

    def _take_output(self, message: Json, call: ModelCall) -> None:
        if message["role"] == "tool":
            self._take_result(message, call)
            return
        requests = [each for each in requests_in(message) if not self._knows(each)]
        entries = [Entry(request, call.start, has_arguments=call.has_output) for request in requests]
        text = "" if call.output.is_withheld or message["role"] != "assistant" else words_in(message)
        self._add(Move(call.start, text, entries, call))

    def _knows(self, request: Request) -> bool:
        namesakes = self._by_id[request.id] if request.has_unique_id else []
        return any(each.request.signature == request.signature for each in namesakes)

    def _take_result(self, message: Json, call: ModelCall, its: Sequence[Entry] = ()) -> None:
        """It goes to the first of `its` that waits. Without those, to the latest with its id."""
        theirs = its or reversed(self._by_id[message["tool_call_id"]])
        waiting = next((entry for entry in theirs if not entry.heard_result), None)
        if waiting and not call.input.is_withheld:
            waiting.heard_result = message

    def _add(self, move: Move) -> None:
        self.moves.append(move)
        self.entries += move.entries
        for entry in move.entries:
            self._by_id[entry.request.id].append(entry)

    def moves_between(self, start: int, end: int) -> list[Move]:
        """Once all is taken. One that a model call's input showed is dated just before that call."""
        since, until = (bisect_left(self._by_time, (at, 0)) for at in (start - 1, end))
        moves = (self.moves[index] for index in sorted(index for _, index in self._by_time[since:until]))
        return [move for move in moves if start <= move.at + bool(move.source)]

    @cached_property
    def _by_time(self) -> list[tuple[int, int]]:
        return sorted((move.at, index) for index, move in enumerate(self.moves))

    def take_runs(self, runs: list[Step]) -> None:
        """The surest likeness first, so that a weaker one cannot take another run's call."""
        left = [run for run in runs if not _match(run, self._by_id[run.call_id], _has_its_id)]
        by_arguments = _by_arguments(self.entries if left else [])
        left = [run for run in left if not _match(run, by_arguments(run), _has_its_arguments)]
        for is_alike in (_has_its_name, _has_a_like_name):
            unrun = [entry for entry in self.entries if not entry.run]
            left = [run for run in left if not _match(run, unrun, is_alike)]
        for run in left:
            if not self._retries(run) and not self._ends_latest(run):
                self._add_unrequested(run)

    def _retries(self, run: Step) -> bool:
        """Trying a failed call again, or recording one twice, makes no second call."""
        for entry in reversed(self.entries):
            if (other := entry.run) is None or other.tool_name != run.tool_name:
                continue
            if not (other.span.error or run.span.error or other.call_id == run.call_id):
                continue
            failed = min(other, run, key=lambda each: each.start).span.error
            has_same_id = is_unique(run.call_id) and run.call_id == other.call_id
            if has_same_id or (failed and entry.is_requested and run.arguments == other.arguments):
                entry.run = max(other, run, key=lambda each: each.start)
                return True
        return False

    def _ends_latest(self, run: Step) -> bool:
        """Some frameworks write a span when a tool starts, one with its result, and one when all is over."""
        entry = self.entries[-1] if self.entries else None
        if not (entry and entry.run and entry.run.tool_name == run.tool_name) or entry.arguments is None:
            return False
        if entry.is_requested or run.arguments is not None:
            return False
        if run.result or run.span.error:
            if entry.run.result:
                return False
            entry.request, entry.has_arguments = replace(entry.request, arguments=entry.arguments), True
            entry.run = run
        return True

    def _add_unrequested(self, run: Step) -> None:
        request = Request(run.call_id or f"span_{run.span.id}", run.tool_name, run.arguments)
        entry = Entry(request, run.start, has_arguments=False, is_requested=False, run=run)
        latest = self.entries[-1] if self.entries else None
        if latest and not latest.is_requested and latest.run and _run_together(latest.run, run):
            self.moves[-1].entries.append(entry)
            self.entries.append(entry)
        else:
            self._add(Move(run.start, entries=[entry]))


def _match(run: Step, among: Iterable[Entry], is_alike: Callable[[Step, Request], bool]) -> bool:
    alike = [each for each in among if not each.run and is_alike(run, each.request)]
    entry = _nearest_before(alike, run.start)
    if entry:
        entry.run = run
    return entry is not None


def _by_arguments(entries: list[Entry]) -> Callable[[Step], list[Entry]]:
    """Gives those whose arguments may be a run's, in their order."""
    places: dict[str, list[int]] = defaultdict(list)
    for place, entry in enumerate(entries):
        for form in _forms_of(entry.request.arguments):
            places[form].append(place)

    def like(run: Step) -> list[Entry]:
        found = {place for form in _forms_of(run.arguments) for place in places[form]}
        return [entries[place] for place in sorted(found)]

    return like


def _forms_of(arguments: Any) -> set[str]:
    return {canonical_json(arguments), _lone_value(arguments)} - {""}


def _claim(unclaimed: list[Entry], request: Request) -> Entry | None:
    """The known call that this one repeats. A person may have edited its arguments meanwhile."""
    if unclaimed and unclaimed[0].request == request:  # as it nearly always is
        return unclaimed.pop(0)
    alike = [entry for entry in unclaimed if entry.request.signature == request.signature]
    named = [each for each in unclaimed if (each.request.id, each.request.name) == (request.id, request.name)]
    sure = [entry for entry in named if entry in alike or request.has_unique_id or not entry.has_arguments]
    unsure = [entry for entry in alike if not _are_told_apart(entry.request, request)]
    entry = next(iter([*sure, *unsure]), None)
    if entry:
        unclaimed.remove(entry)
    return entry


def _are_told_apart(first: Request, second: Request) -> bool:
    return first.has_unique_id and second.has_unique_id and is_item_id(first.id) == is_item_id(second.id)


def _by_item_id(entries: list[Entry], result: Json) -> list[Entry]:
    """The calls that a result may answer though it names none of them."""
    if any(entry.request.id == result["tool_call_id"] for entry in entries):
        return []
    return [entry for entry in entries if is_item_id(entry.request.id)]


def _nearest_before(entries: Iterable[Entry], time: int) -> Entry | None:
    """Of those that one message asked for, the first."""
    return min(entries, key=lambda entry: (entry.at > time, abs(time - entry.at)), default=None)


def _has_its_id(run: Step, request: Request) -> bool:
    return run.call_id == request.id and (request.has_unique_id or names_agree(run.tool_name, request.name))


def _has_its_arguments(run: Step, request: Request) -> bool:
    """LangChain records a lone argument without its name, and LangSmith puts them all under one."""
    if not run.arguments or not names_agree(run.tool_name, request.name):
        return False
    recorded, asked = canonical_json(run.arguments), canonical_json(request.arguments)
    return recorded in (asked, _lone_value(request.arguments)) or _lone_value(run.arguments) == asked


def _lone_value(arguments: Any) -> str:
    if isinstance(arguments, dict) and len(arguments) == 1:
        return canonical_json(*arguments.values())
    return ""


def _has_its_name(run: Step, request: Request) -> bool:
    return run.tool_name == request.name


def _has_a_like_name(run: Step, request: Request) -> bool:
    letters = ["".join(filter(str.isalnum, name)).lower() for name in (run.tool_name, request.name)]
    is_spelled_alike = letters[0] in (letters[1], f"{letters[1]}tool", f"tool{letters[1]}")
    return is_spelled_alike or names_agree(run.tool_name, request.name)


def _run_together(earlier: Step, later: Step) -> bool:
    return later.start < earlier.end and earlier not in later.ancestors()
