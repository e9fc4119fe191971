"""One customer's conversation through each door, with a model that makes the call that it is handed."""

import json
from itertools import count

from tests.support.http import call, calls
from tests.support.turns import SHOP_TOOLS

_numbers = count()


class Chat:
    """`run_tool(chat, name, arguments)` gives a result, or None for one that is never reported."""

    def __init__(self, api, model, endpoint, user, run_tool):
        self.api, self.model, self.endpoint, self.user, self.run_tool = api, model, endpoint, user, run_tool
        self.agent, self.ran = None, set()

    def __repr__(self):
        return f"{type(self).__name__} of {self.user}"

    def turn(self, name, arguments, *, customer_writes=True, loses_reply=False):
        if self.agent is None:
            provider = {"provider": "custom", "default_model": "m", "base_url": self.model.url}
            provider = self.api.post("ai-providers", {"name": repr(self), **provider})["id"]
            fields = {"name": repr(self), "ai_provider_id": provider, "tool_bindings": self.bindings()}
            self.agent = self.api.post("agents", fields)["id"]
            self.conversation = self.api.post("conversations", {"end_user": self.user})["id"]
        self.model.script[:] = [calls(call(name, arguments))]
        self.play(name, arguments, f"Message {next(_numbers)}" if customer_writes else "", loses_reply)
        self.model.script.clear()

    def bindings(self):
        return []

    def run_once(self, call_id, name, arguments):
        """A call that comes again under its id is the same call."""
        if call_id in self.ran:
            return None
        self.ran.add(call_id)
        return self.run_tool(self, name, arguments)

    def catch_up(self):
        """Do what a decision has left for the caller to do."""


class Gateway(Chat):
    messages = ()

    def play(self, name, arguments, text, loses_reply):
        self.messages = [*self.messages, *([{"role": "user", "content": text}] if text else [])]
        lost = self.ask() if loses_reply else {}
        if lost.get("tool_calls") and lost["tool_calls"][0]["function"]["name"] == "issue_refund":
            assert self.ask() == lost
        message = lost or self.ask()
        while message.get("tool_calls"):
            ((id, function),) = [(each["id"], each["function"]) for each in message["tool_calls"]]
            output = self.run_once(id, function["name"], json.loads(function["arguments"]))
            if output is None:
                return
            self.messages += [message, {"role": "tool", "tool_call_id": id, "content": output}]
            message = self.ask()
        self.messages.append(message)

    def ask(self):
        body = {"messages": self.messages, "tools": SHOP_TOOLS, "user": self.user}
        path, headers = (
            f"agents/{self.agent}/openai/chat/completions",
            {"Naturali-Conversation": self.conversation},
        )
        return self.api.post(path, body, headers=headers)["choices"][0]["message"]


class TurnsApi(Chat):
    """A turn stays open while its call is held, and asks again under the same id."""

    held = None

    def begin(self, name, arguments, text):
        messages = [{"role": "user", "content": text or "…"}]
        begin = {"agent_id": self.agent, "conversation_id": self.conversation, "tools": SHOP_TOOLS}
        turn = f"turns/{self.api.post('turns', begin | {'messages': messages})['id']}"
        return turn, {"id": f"call_{next(_numbers)}", "name": name, "arguments": arguments}

    def still_waits_for(self, arguments):
        if self.held is None or self.held[1]["arguments"] != arguments:
            return False
        reply = self.api.send("GET", self.held[0].replace("turns", "generations"))
        return reply.json().get("status") == "in_progress"

    def play(self, name, arguments, text, loses_reply):
        turn, asking = self.held if self.still_waits_for(arguments) else self.begin(name, arguments, text)
        for _ in range(1 + loses_reply):
            answer = self.api.post(f"{turn}/tool-calls", asking)
        if answer["decision"] == "pending_approval":
            self.held = turn, asking
            return
        if answer["decision"] == "allow" and (output := self.run_tool(self, name, answer["arguments"])):
            self.api.post(f"{turn}/tool-results", {"tool_call_id": asking["id"], "output": output})
        self.api.post(f"{turn}/complete", {"messages": []})


class Hosted(Chat):
    """Naturali calls its tools at `endpoint`."""

    def tool_fields(self, name):
        return {"type": "http", "execute": {"url": f"{self.endpoint.url}/{name}"}}

    def bindings(self):
        tools = self.api.get("tools")["data"] or [
            self.api.post("tools", tool["function"] | self.tool_fields(tool["function"]["name"]))
            for tool in SHOP_TOOLS
        ]
        return [{"tool_id": tool["id"]} for tool in tools]

    def play(self, name, arguments, text, loses_reply):
        path = f"conversations/{self.conversation}"
        if text:
            self.api.post(f"{path}/messages", {"role": "user", "message": text})
        for _ in range(1 + loses_reply):
            self.api.post(f"{path}/generate?wait=true", {"agent_id": self.agent})
        self.catch_up()


class HostedWithClientTools(Hosted):
    def tool_fields(self, name):
        return {"type": "client"}

    def catch_up(self):
        waiting = (
            self.agent and self.api.get(f"generations?agent_id={self.agent}&status=requires_action")["data"]
        )
        for turn in waiting or []:
            (asked,) = self.api.get(f"generations/{turn['id']}")["required_action"]["tool_calls"]
            if output := self.run_once(asked["id"], asked["tool_name"], asked["args"]):
                outputs = {"tool_outputs": [{"tool_call_id": asked["id"], "output": output}]}
                self.api.post(f"agents/{self.agent}/generate/{turn['id']}/tool-outputs", outputs)
                self.catch_up()
                return
