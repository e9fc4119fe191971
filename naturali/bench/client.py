"""The requests to Naturali that are timed."""

import json
import time
from collections.abc import Callable, Iterator
from typing import Any

from naturali.bench import counting, texts
from naturali.bench.chat import Endpoint
from naturali.bench.installation import Installation
from naturali.bench.upstream import QUICK
from naturali.bench.wire import connect, expect, numbers, send, tokens


def time_ms(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


class Client:
    """One kept-alive connection, playing an agent or a person."""

    def __init__(self, site: Installation, *, counted: bool = False) -> None:
        self._site = site
        self._connection = connect(site.port)
        self._api = f"/v1/projects/{site.ids['project']}/"
        self._headers = {"Authorization": f"Bearer {site.ids['token']}"}
        if counted:
            self._headers[counting.HEADER] = "count"
        self.statements = 0
        self._turn = self._order = ""

    def post(self, path: str, body: Any) -> Any:
        response = send(self._connection, self._api + path, body, self._headers)
        self.statements += int(response.getheader(counting.HEADER, 0))
        return json.load(response)

    def page(self, path: str) -> None:
        ids = self._site.ids
        address = f"/p/{ids['project']}/{path.format(**ids)}"
        send(self._connection, address, None, {"Cookie": ids["cookie"]}).read()

    def floor(self, write: Callable[[int], str] = texts.question) -> None:
        body = {"text": write(next(numbers)), "partition": self._site.partition}
        expect(json.load(send(self._connection, "/floor", body, {}))["found"], "The floor found nothing.")

    def begin(self, write: Callable[[int], str] = texts.question) -> None:
        number = next(numbers)
        messages = [{"role": "user", "content": write(number)}]
        body = {"agent_id": self._site.ids["agent"], "end_user": texts.end_user(number), "tools": texts.TOOLS}
        turn = self.post("turns", body | {"messages": messages})
        expect(turn["memories"] and turn["firings"], "A turn recalled nothing, or fired no rule.")
        self._turn, self._order = f"turns/{turn['id']}", str(number)

    def look_up(self) -> None:
        self._gate("lookup_order", {"order_id": self._order})
        self.post(f"{self._turn}/tool-results", {"tool_call_id": "lookup_order", "output": "delivered"})

    def refund(self) -> None:
        """A rule checks this call against the look-up before it."""
        answer = self._gate("issue_refund", {"order_id": self._order, "amount": 20})
        expect(answer["decision"] == "allow" and answer["firings"], "The refund was not judged and allowed.")

    def complete(self) -> None:
        self.post(f"{self._turn}/complete", {"messages": [{"role": "assistant", "content": texts.REPLY}]})

    def whole_turn(self) -> None:
        self.begin()
        self.look_up()
        self.refund()
        self.post(f"{self._turn}/tool-results", {"tool_call_id": "issue_refund", "output": "refunded"})
        self.complete()

    def search(self) -> None:
        number = next(numbers)
        body = {"query": texts.question(number), "end_user": texts.end_user(number)}
        expect(self.post("knowledge/search", body)["results"], "A search found nothing.")

    def write(self) -> None:
        self.post(
            "memories", {"memory_store_id": self._site.ids["store"], "content": texts.fact(next(numbers))}
        )

    def stream(self, agent_id: str, model: str) -> Iterator[bytes]:
        number = next(numbers)
        messages = [{"role": "user", "content": texts.question(number)}]
        body = {"model": model, "stream": True, "user": texts.end_user(number), "messages": messages}
        return tokens(send(self._connection, self.gateway(agent_id).path, body, self._headers))

    def gateway(self, agent_id: str) -> Endpoint:
        path = f"{self._api}agents/{agent_id}/openai/chat/completions"
        return Endpoint(self._site.port, path, self._site.ids["token"])

    def add_gateway_agent(self, name: str, upstream_url: str, *, recalls: bool) -> str:
        provider = {"name": name, "provider": "custom", "default_model": QUICK, "base_url": upstream_url}
        agent = {"name": name, "ai_provider_id": self.post("ai-providers", provider)["id"]}
        if recalls:
            agent["knowledge_config"] = {"memory_store_ids": [self._site.ids["store"]]}
        return str(self.post("agents", agent)["id"])

    def _gate(self, name: str, arguments: dict[str, Any]) -> Any:
        return self.post(f"{self._turn}/tool-calls", {"id": name, "name": name, "arguments": arguments})
