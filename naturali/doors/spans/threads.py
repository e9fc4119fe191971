"""Which model calls belong to one chat, and which of a trace's chats is the one with the user."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from operator import attrgetter

from naturali.doors.spans.conventions.account import decoded
from naturali.doors.spans.model_calls import ModelCall, requests_in, words_in
from naturali.doors.spans.steps import Step
from naturali.doors.spans.trees import Tree

_MOST_COMPARED = 100


@dataclass(eq=False)
class Thread:
    turns: list[list[ModelCall]] = field(default_factory=list)

    @property
    def calls(self) -> list[ModelCall]:
        return [call for turn in self.turns for call in turn]

    @property
    def first(self) -> ModelCall:
        return self.turns[0][0]

    @property
    def last(self) -> ModelCall:
        return self.turns[-1][-1]


def split_threads(tree: Tree) -> list[Thread]:
    threads: list[Thread] = []
    by_place: dict[tuple[Step | None, bool], list[Thread]] = defaultdict(list)
    for call in tree.model_calls:
        beside = by_place[call.tool, call.is_aside]
        open_to_it = _first_and_latest(beside)[::-1]
        thread = next((each for each in open_to_it if _takes_up(each.last, call)), None)
        thread = thread or next((each for each in open_to_it if _is_same_agent(each.last, call)), None)
        if thread is None:
            threads.append(Thread([[call]]))
            beside.append(threads[-1])
        elif _begins_turn(thread.last, call, tree.tool_runs):
            thread.turns.append([call])
        else:
            thread.turns[-1].append(call)
    return threads


def _first_and_latest(threads: list[Thread]) -> list[Thread]:
    """A job may have a chat for each of thousands of documents, and then go on with the one that it began."""
    if len(threads) <= 2 * _MOST_COMPARED:
        return threads
    return [*threads[:_MOST_COMPARED], *threads[-_MOST_COMPARED:]]


def _takes_up(last: ModelCall, call: ModelCall) -> bool:
    """Whether its input goes on from that call's output, also where another agent has taken over."""
    if _names_response(last, call):
        return True
    asked = {request.signature for request in last.requests}
    if any(request.signature in asked for message in call.so_far for request in requests_in(message)):
        return True
    ids = {request.id for request in last.requests}
    if any(message.get("tool_call_id") in ids for message in call.so_far):
        return True
    # A call that only reads the chat, to give it a title or a score, has other instructions and no tools.
    is_its_peer = bool(call.tools) or (not last.tools and call.instructions == last.instructions)
    said = (words_in(message) for message in call.input.messages if message["role"] == "assistant")
    return is_its_peer and bool(last.reply) and last.reply in said


def _names_response(last: ModelCall, call: ModelCall) -> bool:
    return bool(last.step.response_id) and call.step.previous_response_id == last.step.response_id


def _is_same_agent(last: ModelCall, call: ModelCall) -> bool:
    if not last.input.messages or not call.input.messages or last.input.is_withheld:
        return True  # nothing tells them apart
    if call.instructions != last.instructions:
        return bool(call.tools) and call.tools == last.tools
    if call.instructions or call.tools or last.tools:
        return call.tools == last.tools or call.words == last.words
    return call.words.startswith(last.words)


def _begins_turn(last: ModelCall, call: ModelCall, tool_runs: list[Step]) -> bool:
    """Frameworks that call tools through text hand the results back as the user's words, or append them to those."""
    if not call.heard or not last.input.messages:
        return False
    since, until = (bisect_right(tool_runs, each.start, key=attrgetter("start")) for each in (last, call))
    has_acted = last.requests or any(run is not call.tool for run in tool_runs[since:until])
    if has_acted and not _has_results_before_words(call):
        return False
    if _names_response(last, call) or _user_messages(call) > _user_messages(last):
        return True
    return not call.words.startswith(last.words)


def _has_results_before_words(call: ModelCall) -> bool:
    before = call.history
    return bool(before) and before[-1]["role"] == "tool"


def _user_messages(call: ModelCall) -> int:
    return sum(message["role"] == "user" for message in call.input.messages)


def main_thread(threads: list[Thread], tree: Tree, reply: str) -> Thread:
    """`reply` is what the trace itself says that the agent answered, if it says."""
    ran = {run.tool_name for run in tree.tool_runs}

    def likelihood(thread: Thread) -> tuple[int, ...]:
        calls, last = thread.calls, thread.last
        return (
            not last.is_aside,
            any(request.name in ran for call in calls for request in call.requests),
            any(call.tools for call in calls),
            gives_reply(thread, reply),
            is_prose(last.reply),
            _user_messages(last),
            len(last.reply),
        )

    return max(threads, key=likelihood)


def gives_reply(thread: Thread, reply: str) -> bool:
    return bool(reply) and thread.last.reply.endswith(reply)


def is_prose(text: str) -> bool:
    return bool(text) and isinstance(decoded(text), str)
