"""A provider may send too much, for too long, or nothing at all."""

import gzip
import json
import threading
import time
import tracemalloc
from itertools import repeat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from naturali.agents import answers, asking
from naturali.agents.chat import Line, ProviderError
from naturali.agents.dialects import COMPLETIONS
from naturali.core.generators import drain
from tests.support.http import Raw, failure

MB = 1024 * 1024
HELLO = {"model": "m", "messages": [{"role": "user", "content": "Hello"}]}
ZIPPED = {"Content-Encoding": "gzip"}
END = {"choices": [{"delta": {}, "finish_reason": "stop"}]}


def chunk(text):
    return {"choices": [{"delta": {"content": text}}]}


def ask(provider, *, stream=False, **options):
    reply = drain(asking.call(Line(provider, **options), COMPLETIONS, HELLO | {"stream": stream}))
    return reply.items[0]["content"]


def zipped_spaces(megabytes):
    return gzip.compress(b" " * MB) * megabytes


@pytest.fixture
def peak_megabytes():
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[1] / MB
    tracemalloc.stop()


@pytest.mark.parametrize(
    ("stream", "answer", "cause"),
    [
        (False, lambda: Raw(events=repeat(b" " * MB)), "20,971,520 bytes"),
        (False, lambda: Raw(zipped_spaces(1000), headers=ZIPPED), "20,971,520 bytes"),
        (True, lambda: Raw(events=repeat(b"x" * MB)), "20,971,520 bytes"),
        (True, lambda: Raw(events=repeat(b"data: " + b"x" * MB + b"\n")), "20,971,520 bytes"),
        (True, lambda: Raw(events=repeat(chunk("x" * 100_000))), "20,971,520 bytes"),
        (True, lambda: Raw(events=repeat(b":" + b" " * MB + b"\n")), "104,857,600 bytes"),
        (True, lambda: Raw(events=repeat(b":\n" * 10_000)), "1,500,000 lines"),
    ],
    ids=["plain", "zipped", "one line", "one event", "text", "long comments", "short comments"],
)
def test_an_endless_answer_ends_at_a_limit_and_is_not_asked_for_again(provider, model, stream, answer, cause):
    model.say(answer())

    with pytest.raises(ProviderError, match=f"Scripted failed: its answer is over the limit of {cause}"):
        ask(provider, stream=stream)

    assert len(model.received) == 1


def test_an_endless_error_keeps_its_status(provider, model, peak_megabytes):
    model.say(Raw(zipped_spaces(1000), 400, ZIPPED))

    with pytest.raises(ProviderError) as error:
        ask(provider)

    assert error.value.upstream_status == 400
    assert peak_megabytes() < 20


def test_an_answer_that_trickles_for_ever_ends(provider, model):
    model.say(Raw(events=(each for _ in repeat(0) for each in (b": wait\n", lambda: time.sleep(0.01)))))

    with pytest.raises(ProviderError, match="over the limit of 2 seconds"):
        ask(provider, stream=True, timeout_seconds=0.25)


def test_silence_is_borne_for_the_time_out_and_no_longer(provider, model):
    model.otherwise = lambda request: time.sleep(0.7) or "Late"

    assert ask(provider) == "Late"
    assert Line(provider).timeout_seconds > 300  # a model may reason for five minutes
    with pytest.raises(ProviderError, match="timed out"):
        ask(provider, timeout_seconds=0.3, retries=0)


def test_a_stream_that_stays_open_after_its_end_is_not_waited_for(provider, model):
    over = threading.Event()
    model.say(Raw(events=[chunk("Hi"), END, "[DONE]", over.wait]))

    assert ask(provider, stream=True) == "Hi"
    over.set()


@pytest.mark.parametrize(
    ("refusal", "tries"),
    [
        (failure(429), 3),
        (failure(503), 3),
        (failure(400), 1),
        (failure(503, **{"x-should-retry": "false"}), 1),
        (failure(400, **{"x-should-retry": "true"}), 3),
        (Raw("", 429, {"Retry-After": "3600"}), 1),
        (Raw("", 429, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), 1),
    ],
)
def test_only_a_refusal_that_may_soon_pass_is_tried_again(provider, model, refusal, tries):
    model.otherwise = refusal

    with pytest.raises(ProviderError):
        ask(provider)

    assert len(model.received) == tries


def test_a_connection_that_breaks_is_tried_again(provider, model):
    model.say(lambda request: 1 / 0, "Hello")

    assert ask(provider) == "Hello"


@given(st.sampled_from([b"\n", b"\r", b"\r\n"]), st.sets(st.integers(1, 80)))
def test_events_are_read_wherever_the_network_cuts_them(line_end, cuts):
    lines = [b": hi", b"", b"event: a", b"data: [1,", b"data:2]", b"", b"", 'data: "é\u2028"'.encode(), b""]
    sent = line_end.join(lines)
    places = [0, *sorted(cut for cut in cuts if cut < len(sent)), None]

    chunks = [sent[places[at] : places[at + 1]] for at in range(len(places) - 1)]

    assert [json.loads(data) for batch in answers.event_data(chunks) for data in batch] == [[1, 2], "é\u2028"]


@pytest.mark.parametrize(
    ("sent", "events"),
    [
        (b"\xef\xbb\xbfdata: [1]\n\ndata: [2]\n\n", [b"[1]", b"[2]"]),
        (b"data: [1]\n\ndata: [2]", [b"[1]", b"[2]"]),
        (b"data: [1]\n\ndata: [2", [b"[1]"]),
    ],
    ids=["byte order mark", "no line end", "cut off"],
)
def test_the_first_and_last_events_of_a_stream_are_read_if_they_are_whole(sent, events):
    for cut in range(len(sent)):
        assert [data for batch in answers.event_data([sent[:cut], sent[cut:]]) for data in batch] == events


def test_many_embeddings_pass_through_without_being_held_in_memory(api, hosted_agent, model, request):
    path = f"agents/{hosted_agent.id}/openai/embeddings"
    api.post(path, {"input": "Hi"})
    model.answer = Raw(gzip.compress(b"{") + zipped_spaces(60) + gzip.compress(b"}"), headers=ZIPPED)
    peak_megabytes = request.getfixturevalue("peak_megabytes")

    reply = api.send("POST", path, {"input": "Hi"})

    assert sum(map(len, reply.streaming_content)) == 60 * MB + 2
    assert peak_megabytes() < 20


def test_what_passes_through_has_a_limit_too(api, hosted_agent, model):
    model.answer = Raw(zipped_spaces(1000), headers=ZIPPED)

    reply = api.post(f"agents/{hosted_agent.id}/openai/embeddings", {"input": "Hi"}, expect=502)

    assert "over the limit of 268,435,456 bytes" in reply["error"]["message"]
