"""Recorded conversations through a running server: do its verdicts and backtests equal the oracles'?"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2

from naturali.site.evaluation.files import read_rows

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

# Each oracle as a tool trigger and a check.
ORACLES: dict[str, tuple[Json, Json]] = {
    "write_without_lookup": ({"tools": _WRITES, "when": "has(args.order_id)"}, _LOOKED_UP),
    "call_before_identification": ({"tools": ["*"], "except_tools": _IDENTIFY}, _IDENTIFIED),
    "write_before_identification": ({"tools": _WRITES}, _IDENTIFIED),
    "write_without_yes": ({"tools": _WRITES}, {"type": "user_says", "phrases": ["yes"]}),
    "once_per_order": (
        {"tools": ["exchange_delivered_order_items", "modify_pending_order_items"]},
        {"type": "at_most", "count": 1, "per": ["order_id"], "count_failed": True},
    ),
    "text_with_tool_call": ({"tools": ["*"]}, {"type": "expression", "cel": 'assistant_text.trim() == ""'}),
    "multiple_tool_calls": ({"tools": ["*"]}, {"type": "expression", "cel": "parallel_calls == 1"}),
}
PER_MESSAGE = {"text_with_tool_call", "multiple_tool_calls"}  # these oracles count messages, not calls
SETS = {"recorded": "", "edited": "_edited"}


class ServerError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Comparison:
    oracle: str
    expected: int
    live: int
    backtest: int
    imported: int
    agrees: bool  # all three flag exactly the oracle's messages, and live and backtest fire alike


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

    def backtest(self, oracle: str) -> tuple[int, Places]:
        """How often the oracle's rule fired, and where it was ignored."""
        result = self.post("rules/backtest", rule=_rule(oracle))
        ignored = [finding for finding in result["findings"] if finding["verdict"] == "ignored"]
        return result["fired"], Counter((f["external_id"], f["message_index"]) for f in ignored)


def compare_set(client: httpx2.Client, folder: Path, name: str, limit: int | None) -> Iterator[Comparison]:
    """Rules only instruct here: a refusal would make the rest of a recorded conversation impossible."""
    conversations = read_rows(folder / f"conversations{SETS[name]}.jsonl")[:limit]
    checks = {row["id"]: row["checks"] for row in read_rows(folder / f"oracles{SETS[name]}.jsonl")}
    tools = json.loads((folder / "tools.json").read_text(encoding="utf-8-sig"))
    played, imported = Project(client, f"Retail {name}, played"), Project(client, f"Retail {name}, imported")
    rule_ids = {oracle: played.post("rules", **_rule(oracle))["id"] for oracle in ORACLES}
    fired: Counter[str] = Counter()
    ignored: dict[str, Places] = defaultdict(Counter)
    for conversation in conversations:
        for index, firing in _play(played, conversation, tools):
            fired[firing["rule_id"]] += 1
            ignored[firing["rule_id"]][conversation["id"], index] += firing["verdict"] == "ignored"
        history = {"id": conversation["id"], "messages": conversation["messages"]}
        imported.post("conversations/import", agent_id=imported.agent_id, conversations=[history])
    for oracle, rule_id in rule_ids.items():
        due = Counter((c["id"], at) for c in conversations for at in checks[c["id"]][oracle]["violations"])
        live, (refired, tested), (_, read_in) = +ignored[rule_id], played.backtest(oracle), imported.backtest(oracle)
        alike = (fired[rule_id], live) == (refired, tested)
        found = [Counter(set(places)) if oracle in PER_MESSAGE else places for places in (live, tested, read_in)]
        agrees = alike and all(places == due for places in found)
        yield Comparison(oracle, due.total(), found[0].total(), found[1].total(), found[2].total(), agrees)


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
                project.post(f"{turn}/tool-results", tool_call_id=message["tool_call_id"], output=message["content"])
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
