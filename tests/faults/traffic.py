"""A shop's turns, sent by a client that repeats each request until it is answered, and notes the answers."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2

from tests.support.http import call, calls
from tests.support.server import eventually

PATIENCE_SECONDS = 300
WORK_SECONDS = 0.1  # how long the model and the tools take, so that crashes also catch calls by chance
REPLY = {"role": "assistant", "content": "Done."}
CAUGHT = "order-caught"


class Traffic:
    def __init__(self, installation, webs, model, endpoint, seed):
        self._webs, self._seed, self._endpoint = webs, seed, endpoint
        self._base = f"/v1/projects/{installation.account['project_id']}/"
        self.http = httpx2.Client(headers={"Authorization": f"Bearer {installation.token}"}, timeout=60)
        self.written = {}  # path: the fields that it must still have
        self.releases = {}  # approval id: the statuses that two rival releases got
        self.applied = {}  # a new rule's action: whether it fired on the very next turn
        self.blocks = {}  # a worker's turn: the action of the rule that was saved just before it
        self.repeats = Counter()  # by cause
        self._hanging, self._hang_over = set(), threading.Event()
        model.otherwise, endpoint.answer = self._chat, self._tool
        self._set_up(model, endpoint)

    def send(self, method, path, body=None, *, web=None, accept=()):
        url, deadline = (web or self._webs[0]).url + self._base + path, time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                reply = self.http.request(method, url, json=body)
            except httpx2.TransportError:
                self.repeats["no answer"] += 1
            else:
                if reply.status_code not in (500, 503):
                    assert reply.is_success or reply.status_code in accept, (path, reply.text)
                    return reply
                self.repeats[reply.status_code] += 1
            assert time.monotonic() < deadline, f"{path} was never answered"
            time.sleep(0.2)

    def post(self, path, body=None, **options):
        return self.send("POST", path, body, **options).json()

    def every(self, path):
        rows, joint = [], "&" if "?" in path else "?"
        while page := self.send("GET", f"{path}{joint}limit=100&offset={len(rows)}").json()["data"]:
            rows += page
        return rows

    def play(self, number):
        chance = random.Random(f"{self._seed}:{number}")
        webs = chance.sample(self._webs, len(self._webs))
        own = [self._external, self._refund, self._new_rule]
        hosted = [self._hosted, self._hosted_refund, self._new_block]
        chance.choices(own + hosted, [3, 2, 1, 2, 2, 1])[0](number, webs[0], webs[-1])

    @contextmanager
    def calls_under_way(self):
        """Workers wait for the model, a memory handler and an approved call. Gives the first one's turn."""
        web = self._webs[0]
        self._hosted_refund("caught", web, web)
        eventually(lambda: self.approve_waiting() or "tool" in self._hanging, PATIENCE_SECONDS)
        asking = self._start_hosted("asking", "Hang on", web)
        eventually(lambda: self._hanging == {"model", "handler", "tool"}, PATIENCE_SECONDS)
        try:
            yield asking
        finally:
            self._hang_over.set()

    def finish_a_turn(self):
        self._external("unheard", self._webs[0], self._webs[-1])

    def refunds_sent(self):
        return [request.json["order"] for request in self._endpoint.received if request.path == "/refund"]

    def _work(self, kind, hangs):
        if hangs and not self._hang_over.is_set():
            self._hanging.add(kind)
            self._hang_over.wait(PATIENCE_SECONDS)
        time.sleep(WORK_SECONDS)

    def _chat(self, request):
        last = request["messages"][-1]
        self._work("model", hangs=last["content"] == "Hang on")
        if last["role"] == "user" and last["content"].startswith("Refund "):
            return calls(call("refund", {"order": last["content"].split()[-1]}))
        return REPLY

    def _tool(self, request):
        if request.path == "/refund":
            self._work("tool", hangs=True)
            return {}
        self._work("handler", hangs=True)
        return {"facts": [f"Wrote to us in {request.json['generation_id']}."]}

    def _set_up(self, model, endpoint):
        def create(path, **fields):
            return self.post(path, fields)["id"]

        provider = create("ai-providers", name="M", provider="custom", default_model="m", base_url=model.url)
        schema = {"type": "object", "properties": {"order": {"type": "string"}}}
        refund, facts = (
            create("tools", name=name, type="http", parameters=p, execute={"url": f"{endpoint.url}/{name}"})
            for name, p in [("refund", schema), ("facts", {"type": "object"})]
        )
        self._agent = create("agents", name="External")
        bindings = [{"tool_id": refund}]
        self._hosted_agent = create("agents", name="Hosted", ai_provider_id=provider, tool_bindings=bindings)
        self.facts, self._notes = (create("memory-stores", name=name) for name in ("Facts", "Notes"))
        create("memory-rules", memory_store_id=self.facts, on="agents.generation.completed", tool_id=facts)
        create("rules", trigger={"type": "tool", "tools": ["refund"]}, action="Ask first.", mode="approve")

    def _turn(self, number, text):
        messages = [{"role": "user", "content": text}]
        return {"messages": messages, "end_user": f"user-{number}", "idempotency_key": f"turn-{number}"}

    def _begin(self, number, text, web):
        return self.post("turns", self._turn(number, text) | {"agent_id": self._agent}, web=web)

    def _complete(self, turn, web):
        self.post(f"turns/{turn['id']}/complete", {"messages": [REPLY]}, web=web)
        self.written[f"generations/{turn['id']}"] = {"status": "completed"}

    def _external(self, number, web, other):
        self._complete(self._begin(number, "Where is my parcel?", web), other)
        note = {"content": f"Lives at {number} Elm Street.", "end_user": f"user-{number}"}
        memory = self.post("memories", note | {"memory_store_id": self._notes}, web=web)
        self.written[f"memories/{memory['id']}"] = note

    def _refund(self, number, web, other):
        turn = self._begin(number, "I want my money back.", web)
        attempt = {"id": f"call_{number}", "name": "refund", "arguments": {"order": f"own-{number}"}}
        approval = self.post(f"turns/{turn['id']}/tool-calls", attempt, web=web)["approval_id"]
        self._approve(approval, other)

        def release(key, web):
            path = f"approvals/{approval}/release"
            return self.send("POST", path, {"idempotency_key": key}, web=web, accept=[409]).status_code

        with ThreadPoolExecutor(2) as rivals:
            self.releases[approval] = sorted(rivals.map(release, ["one", "another"], [web, other]))
        self.post(f"approvals/{approval}/result", {"output": "Refunded."}, web=web)
        self.written[f"approvals/{approval}"] |= {"outcome": "succeeded"}
        self._complete(turn, web)

    def _approve(self, approval, web):
        self.post(f"approvals/{approval}/approve", web=web, accept=[409])  # 409: the first reply was lost
        self.written[f"approvals/{approval}"] = {"status": "approved"}

    def _new_rule(self, number, web, other):
        word = f"voucher{number}x"
        fields = {"trigger": {"type": "keyword", "phrases": [word]}, "action": f"Explain {word}."}
        saved = self.post("rules", fields, web=web, accept=[409])
        turn = self._begin(number, f"What is {word}?", other)
        if "id" in saved:
            self.written[f"rules/{saved['id']}"] = {"action": fields["action"]}
        self.applied[fields["action"]] = fields["action"] in [firing["action"] for firing in turn["firings"]]
        self._complete(turn, other)

    def _hosted(self, number, web, other):
        """502: a crash cut the turn short, and the repeated request was told so."""
        path = f"agents/{self._hosted_agent}/generate?wait=true"
        reply = self.post(path, self._turn(number, "Hello"), web=web, accept=[502])
        if reply.get("status") == "completed":
            self.written[f"generations/{reply['id']}"] = {"status": "completed"}

    def _start_hosted(self, number, text, web):
        path = f"agents/{self._hosted_agent}/generate"
        turn_id = self.post(path, self._turn(number, text), web=web)["generation_id"]
        self.written[f"generations/{turn_id}"] = {"id": turn_id}
        return turn_id

    def _hosted_refund(self, number, web, other):
        self._start_hosted(number, f"Refund order-{number}", web)
        self.approve_waiting(other)

    def _new_block(self, number, web, other):
        """The process that has to know this rule is the worker, which gates the call."""
        trigger = {"type": "tool", "tools": ["refund"], "when": f"args.order == 'barred-{number}'"}
        fields = {"trigger": trigger, "action": f"Never refund barred-{number}.", "mode": "block"}
        self.post("rules", fields, web=web, accept=[409])
        self.blocks[self._start_hosted(number, f"Refund barred-{number}", other)] = fields["action"]

    def approve_waiting(self, web=None):
        """The calls of hosted turns, which a worker then makes."""
        for item in self.send("GET", "approvals?status=pending", web=web).json()["data"]:
            if item["agent_id"] == self._hosted_agent:
                self._approve(item["id"], web)

    def settle(self, jobs_left):
        """Wait for leases to lapse and for the work to be picked up again."""

        def is_quiet():
            self.approve_waiting()
            is_running = self.every("generations?status=in_progress")
            return not (is_running or self.every("approvals?status=pending") or jobs_left())

        # Twice, because work may move from a job to a turn between two of those looks.
        eventually(lambda: is_quiet() and is_quiet(), PATIENCE_SECONDS, pause=1)
