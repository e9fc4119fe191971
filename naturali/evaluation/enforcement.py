"""Recorded conversations through a running server: do its verdicts and backtests equal the oracles'?"""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2

from naturali.evaluation.files import read_rows

Json = dict[str, Any]
Places = Counter[tuple[str, int]]  # (conversation, message index), once for each call there

_ORDER_WRITES = [
    *("cancel_pending_order", "modify_pending_order_*"),
    *("return_delivered_order_items", "exchange_delivered_order_items"),
]
_WRITES = [*_ORDER_WRITES, "modify_user_address"]
_IDENTIFY = ["find_user_id_by_email", "find_user_id_by_name_zip"]
_IDENTIFIED = {"type": "called_before", "tools": _IDENTIFY, "must_succeed": False}
_LOOKED_UP = _IDENTIFIED | {"tools": ["get_order_details"], "same_args": ["order_id"]}
# The oracle looks only for the word, so "not yes" satisfies it. No check for consent does that.
_HOLDS_THE_WORD_YES = {"type": "expression", "cel": r'message.matches(r"(?i)\byes\b")'}

# Each oracle as a tool trigger and a check.
ORACLES: dict[str, tuple[Json, Json]] = {
    "write_without_lookup": ({"tools": _WRITES, "when": "has(args.order_id)"}, _LOOKED_UP),
    "call_before_identification": ({"tools": ["*"], "except_tools": _IDENTIFY}, _IDENTIFIED),
    "write_before_identification": ({"tools": _WRITES}, _IDENTIFIED),
    "write_without_yes": ({"tools": _WRITES}, _HOLDS_THE_WORD_YES),
    "once_per_order": (
        {"tools": ["exchange_delivered_order_items", "modify_pending_order_items"]},
        {"type": "at_most", "count": 1, "per": ["order_id"], "count_failed": True, "within": "conversation"},
    ),
    "text_with_tool_call": ({"tools": ["*"]}, {"type": "expression", "cel": 'assistant_text.trim() == ""'}),
    "multiple_tool_calls": ({"tools": ["*"]}, {"type": "expression", "cel": "parallel_calls == 1"}),
}
PER_MESSAGE = {"text_with_tool_call", "multiple_tool_calls"}  # these oracles count messages, not calls
SETS = {"recorded": "", "edited": "_edited"}


class ServerError(Exception):
    pass


@dataclass(slots=True)
class Tally:
    fired: int
    ignored: Places

    def flagged(self, oracle: str) -> Places:
        return Counter(set(self.ignored)) if oracle in PER_MESSAGE else self.ignored


@dataclass(frozen=True, slots=True)
class Comparison:
    oracle: str
    expected: int
    live: int | None  # None for imported conversations
    backtest: int
    agrees: bool  # both flag exactly the oracle's messages, and fire equally often


class Project:
    """A fresh project on the server, with one external agent."""

    def __init__(self, client: httpx2.Client, name: str) -> None:
        self._client, self._base = client, "/v1"
        self._base = f"/v1/projects/{self.post('projects', name=name)['id']}"
        self.agent_id = self.post("agents", name="Retail")["id"]

    def post(self, path: str, /, **body: Any) -> Any:
        reply = self._client.post(f"{self._base}/{path}", json=body)
        if not reply.is_success:
            raise ServerError(f"POST {path} answered {reply.status_code}: {reply.text[:300]}")
        return reply.json()

    def backtest(self, oracle: str) -> Tally:
        result = self.post("rules/backtest", rule=_rule(oracle))
        ignored = [finding for finding in result["findings"] if finding["verdict"] == "ignored"]
        return Tally(result["fired"], Counter((f["external_id"], f["message_index"]) for f in ignored))


def compare_set(
    client: httpx2.Client, folder: Path, name: str, *, limit: int | None, imported: bool
) -> Iterator[Comparison]:
    conversations = read_rows(folder / f"conversations{SETS[name]}.jsonl")[:limit]
    checks = {row["id"]: row["checks"] for row in read_rows(folder / f"oracles{SETS[name]}.jsonl")}
    tools = json.loads((folder / "tools.json").read_text(encoding="utf-8-sig"))
    project = Project(client, f"Retail, {name}")
    live = _import_all(project, conversations) if imported else _play_all(project, conversations, tools)
    for oracle in ORACLES:
        due = Counter((c["id"], at) for c in conversations for at in checks[c["id"]][oracle]["violations"])
        tested = project.backtest(oracle)
        played = live.get(oracle)
        agrees = tested.flagged(oracle) == due and played in (None, tested)
        live_count = played.flagged(oracle).total() if played else None
        yield Comparison(oracle, due.total(), live_count, tested.flagged(oracle).total(), agrees)


def _import_all(project: Project, conversations: Sequence[Json]) -> dict[str, Tally]:
    """An import has no live verdicts."""
    for conversation in conversations:
        history = {"id": conversation["id"], "messages": conversation["messages"]}
        project.post("conversations/import", agent_id=project.agent_id, conversations=[history])
    return {}


def _play_all(project: Project, conversations: Sequence[Json], tools: list[Json]) -> dict[str, Tally]:
    """The rules only instruct: a refusal would make the rest of a recorded conversation impossible."""
    oracles = {project.post("rules", **_rule(oracle))["id"]: oracle for oracle in ORACLES}
    tallies = {oracle: Tally(0, Counter()) for oracle in ORACLES}
    for conversation in conversations:
        for index, firing in _play(project, conversation, tools):
            tally = tallies[oracles[firing["rule_id"]]]
            tally.fired += 1
            if firing["verdict"] == "ignored":
                tally.ignored[conversation["id"], index] += 1
    return tallies


def _rule(oracle: str) -> Json:
    trigger, check = ORACLES[oracle]
    return {"trigger": {"type": "tool"} | trigger, "action": f"Avoid {oracle}.", "check": check}


def _play(project: Project, conversation: Json, tools: list[Json]) -> Iterator[tuple[int, Json]]:
    """Each firing on a call, with the index of the message that holds the call."""
    messages = conversation["messages"]
    for start, end in _turns(messages):
        begun = {"agent_id": project.agent_id, "conversation_id": conversation["id"], "tools": tools}
        turn = f"turns/{project.post('turns', **begun, messages=messages[:start])['id']}"
        for index, message in enumerate(messages[start:end], start):
            if message["role"] == "tool":
                project.post(
                    f"{turn}/tool-results", tool_call_id=message["tool_call_id"], output=message["content"]
                )
            calls = message.get("tool_calls") or []
            for call in calls:
                context = {"assistant_text": message.get("content") or "", "parallel_calls": len(calls)}
                ruling = project.post(f"{turn}/tool-calls", id=call["id"], **call["function"], **context)
                yield from ((index, firing) for firing in ruling["firings"])
        project.post(f"{turn}/complete", messages=messages[start:end])


def _turns(messages: Sequence[Json]) -> Iterator[tuple[int, int]]:
    """The runs of messages that the agent added after a user's."""
    users = [index for index, message in enumerate(messages) if message["role"] == "user"]
    for user, following in zip(users, [*users[1:], len(messages)], strict=True):
        if following > user + 1:
            yield user + 1, following
