"""What a streaming client sees: text at once, and tool calls only after the gate, as one reply."""

from collections.abc import Generator, Iterator

from naturali.agents.chat import Json
from naturali.core.generators import relay

_ENVELOPE = ("id", "created", "model", "system_fingerprint")


def client_chunks(exchange: Generator[Json, None, Json], *, wants_usage: bool) -> Generator[Json, None, None]:
    reply = _Reply()
    completion = yield from relay(exchange, reply.pass_on)
    choice = completion["choices"][0]
    if calls := choice["message"].get("tool_calls"):
        yield reply.chunk(completion, {"tool_calls": [{"index": i, **call} for i, call in enumerate(calls)]})
    yield reply.chunk(completion, {}, choice["finish_reason"])
    if completion.get("usage") and (wants_usage or reply.saw_usage):
        yield reply.chunk(completion, {}) | {"choices": [], "usage": completion["usage"]}


class _Reply:
    """Several model calls may stand behind it, but it has one id and names its role once."""

    def __init__(self) -> None:
        self.saw_usage = False
        self._envelope: Json = {}
        self._has_text = False
        self._between_rounds = False

    def pass_on(self, chunk: Json) -> Iterator[Json]:
        self.saw_usage |= bool(chunk.get("usage"))
        for choice in (chunk.get("choices") or [])[:1]:
            delta = {
                k: v for k, v in (choice.get("delta") or {}).items() if v and k not in ("tool_calls", "role")
            }
            if isinstance(delta.get("content"), str):
                gap = "\n\n" if self._has_text and self._between_rounds else ""
                delta["content"] = gap + delta["content"]
                self._has_text, self._between_rounds = True, False
            self._between_rounds |= bool(choice.get("finish_reason"))
            if delta:
                own = self.chunk(chunk, delta)
                rest = {key: value for key, value in chunk.items() if key != "usage"}
                yield rest | own | {"choices": [choice | own["choices"][0]]}

    def chunk(self, source: Json, delta: Json, finish_reason: str | None = None) -> Json:
        if not self._envelope:
            self._envelope = {"object": "chat.completion.chunk"} | {
                k: source[k] for k in _ENVELOPE if k in source
            }
            delta = {"role": "assistant", **delta}
        return self._envelope | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}
