"""What a streaming client sees: text at once, and tool calls only after the gate, as one reply."""

from collections.abc import Generator, Iterator

from naturali.agents.chat import Json
from naturali.core.generators import relay

_ENVELOPE = ("id", "created", "model", "system_fingerprint")
_HELD_BACK = ("tool_calls", "role")


def client_chunks(exchange: Generator[Json, None, Json], *, wants_usage: bool) -> Generator[Json, None, None]:
    reply = _Reply()
    completion = yield from relay(exchange, reply.pass_on)
    choice = completion["choices"][0]
    if calls := choice["message"].get("tool_calls"):
        numbered = [{"index": index, **call} for index, call in enumerate(calls)]
        yield reply.chunk(completion, {"tool_calls": numbered})
    yield reply.chunk(completion, {}, choice["finish_reason"])
    if completion.get("usage") and (wants_usage or reply.saw_usage):
        yield reply.usage_chunk(completion["usage"])


class _Reply:
    """Several model calls may stand behind it, but it has one id and names its role once."""

    def __init__(self) -> None:
        self.saw_usage = False
        self._envelope: Json = {}
        self._has_text = False
        self._between_rounds = False

    def pass_on(self, chunk: Json) -> Iterator[Json]:
        """The provider's chunk without its calls, finish reason and usage, if anything is left of it."""
        if chunk.get("usage"):
            self.saw_usage = True
        if not chunk.get("choices"):
            return
        choice = chunk["choices"][0]
        delta = self._visible_part(choice.get("delta") or {})
        if choice.get("finish_reason"):
            self._between_rounds = True
        if delta:
            yield _with_providers_fields(self.chunk(chunk, delta), chunk)

    def chunk(self, source: Json, delta: Json, finish_reason: str | None = None) -> Json:
        """The first one takes the reply's id from its `source`."""
        if not self._envelope:
            shared = {key: source[key] for key in _ENVELOPE if key in source}
            self._envelope = {"object": "chat.completion.chunk", **shared}
            delta = {"role": "assistant", **delta}
        return {**self._envelope, "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}

    def usage_chunk(self, usage: Json) -> Json:
        return {**self._envelope, "choices": [], "usage": usage}

    def _visible_part(self, delta: Json) -> Json:
        """A later round's text starts a new paragraph."""
        visible = {key: value for key, value in delta.items() if value and key not in _HELD_BACK}
        if isinstance(visible.get("content"), str):
            if self._has_text and self._between_rounds:
                visible["content"] = "\n\n" + visible["content"]
            self._has_text, self._between_rounds = True, False
        return visible


def _with_providers_fields(ours: Json, theirs: Json) -> Json:
    """Fields that we do not know, such as `logprobs`, pass through."""
    chunk = theirs | ours
    chunk["choices"] = [theirs["choices"][0] | ours["choices"][0]]
    chunk.pop("usage", None)
    return chunk
