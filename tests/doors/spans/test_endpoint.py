"""An agent exports its spans, and is observed."""

import cProfile
import gzip
import pstats
import random
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from google.protobuf.json_format import ParseDict
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as otlp

from approvals.models import Approval, Flag
from approvals.services.flags import flag_call, flag_reply
from naturali.agents.models import Conversation
from naturali.core import clock
from naturali.core.actor import Actor
from naturali.doors.api import otlp as endpoint
from naturali.doors.models import HeldReview, ObservedSpan, ObservedTrace, ObservedTurn
from naturali.doors.services.observing import playing
from naturali.doors.services.observing.reviews import set_aside
from naturali.doors.services.observing.settling import settle_traces
from naturali.doors.tasks import forget_old_traces
from naturali.jobs.models import OutboxEntry
from naturali.turns.models import CountedCall, Generation
from tests.support.api import ApiClient
from tests.support.canary import columns_holding
from tests.support.spans import Trace, asks, call, export, read, refunding, says, user, without_content
from wiki.models import Firing, ProceduralRule, RuleCase
from wiki.services.verdicts import correct_verdict
from wiki.trials.cases import case_from_call

PROTOBUF = "application/x-protobuf"
ON_REFUNDS = {"type": "tool", "tools": ["issue_refund"]}
LOOKED_UP = {"type": "called_before", "tools": ["lookup_order"], "same_args": ["order_id"]}
RULES = {
    "Look up first.": {"trigger": ON_REFUNDS, "check": LOOKED_UP, "mode": "block"},
    "Refund once.": {"trigger": ON_REFUNDS, "check": {"type": "at_most", "count": 1, "per": ["order_id"]}},
    "At most 100.": {"trigger": ON_REFUNDS | {"when": "args.amount > 100"}, "mode": "block"},
    "No promises.": {
        "trigger": {"type": "always"},
        "check": {"type": "never_says", "phrases": ["guarantee"]},
        "mode": "block",
    },
    "Say sorry.": {"trigger": {"type": "always"}, "check": {"type": "says", "phrases": ["sorry"]}},
}
VERDICTS = {
    "Look up first.": "followed",
    "Refund once.": "followed",
    "At most 100.": "ignored",
    "No promises.": "followed",
    "Say sorry.": "ignored",
}


class Observed:
    def __init__(self, api, agent, run_jobs, time_machine):
        self.api, self.agent, self._run_jobs, self._time = api, agent, run_jobs, time_machine
        self.path = f"agents/{agent.id}/otel/v1/traces"

    def send(self, *spans, **options):
        return self.api.post(self.path, export(*spans, **options))

    def send_raw(self, body, content_type=PROTOBUF, token=None, **headers):
        headers["Authorization"] = f"Bearer {token or self.api.token}"
        return Client().post(f"{self.api.base}/{self.path}", body, content_type, headers=headers)

    def wait(self, seconds=61):
        self._time.move_to(clock.now() + timedelta(seconds=seconds))
        self._run_jobs()
        return list(Generation.objects.order_by("occurred_at"))

    def add_rules(self):
        return {
            action: self.api.post("rules", {"action": action, **rule})["id"] for action, rule in RULES.items()
        }


@pytest.fixture
def observed(api, agent, run_jobs, time_machine):
    return Observed(api, agent, run_jobs, time_machine)


def verdicts(turn):
    return dict(Firing.objects.filter(generation=turn).values_list("action", "verdict"))


def calls_of(turn):
    return [(each.name, each.arguments, each.outcome) for each in turn.calls.all()]


CALLS = [
    ("lookup_order", {"order_id": "A"}, "succeeded"),
    ("issue_refund", {"order_id": "A", "amount": 240}, "succeeded"),
]


def as_protobuf(spans):
    ids = ("traceId", "spanId", "parentSpanId")
    spans = [span | {key: b64encode(bytes.fromhex(span[key])).decode() for key in ids} for span in spans]
    return ParseDict(export(*spans), otlp.ExportTraceServiceRequest()).SerializeToString()


def test_a_turn_is_judged_and_traced_and_has_no_other_effect(observed, api, owner):
    rules = observed.add_rules()
    api.post("rules", {"trigger": ON_REFUNDS, "action": "Ask.", "mode": "approve"})
    assert observed.send(*refunding(end_user="ana", session="s-1").spans) == {}
    (turn,) = observed.wait(3)
    shown = api.get(f"generations/{turn.id}")
    assert (shown["door"], shown["status"], shown["end_user"], shown["gap"]) == (
        "observed",
        "completed",
        "ana",
        None,
    )
    assert (shown["output"]["content"], shown["usage"]["total_tokens"]) == ("It is refunded.", 321)
    assert shown["occurred_at"].startswith("2026-03-10T09:00:00")
    assert (turn.conversation.external_id, calls_of(turn)) == ("s-1", CALLS)
    assert verdicts(turn) == VERDICTS | {"Ask.": "unchecked"}
    assert not any(each.injected or each.prevented or each.held or each.live for each in Firing.objects.all())
    assert not Approval.objects.exists() and turn.transcript.instructions == ""
    assert api.get(f"rules/{rules['Say sorry.']}/stats")["fired"] == 0
    assert not OutboxEntry.objects.filter(name__startswith="otel").exists()
    pages = f"/p/{turn.project_id}/traces"
    assert "nothing was held or blocked" in owner.client.get(f"{pages}/{turn.trace_id}").text
    listed = {
        source: turn.trace_id in owner.client.get(pages, {"source": source}).text
        for source in ("observed", "import", "live")
    }
    assert listed == {"observed": True, "import": False, "live": False}


def test_the_overview_points_to_the_turns_that_its_figures_leave_out(observed, owner):
    observed.send(*refunding(beginning=clock.now() - timedelta(hours=1)).spans)
    (turn,) = observed.wait()
    assert "1 observed turn<" in owner.client.get(f"/p/{turn.project_id}/", follow=True).text


def test_protobuf_and_gzip_with_a_key_that_is_limited_to_the_agent(observed, api):
    other = api.post("agents", {"name": "Other"})["id"]
    own, foreign = (
        api.post("api-keys", {"name": id, "role": "agent", "agent_ids": [id]})["token"]
        for id in (observed.agent.id, other)
    )
    body = gzip.compress(as_protobuf(refunding().spans))
    assert observed.send_raw(body, token=foreign, **{"Content-Encoding": "gzip"}).status_code == 404
    reply = observed.send_raw(body, token=own, **{"Content-Encoding": "gzip"})
    assert (reply.status_code, reply["Content-Type"], reply.content) == (200, PROTOBUF, b"")
    assert [calls_of(turn) for turn in observed.wait()] == [CALLS]


@pytest.mark.parametrize(
    ("body", "options", "status", "cause"),
    [
        (b"\xff\xff", {}, 400, "not an ExportTraceServiceRequest"),
        (b"x", {"token": "nat_sk_unknown"}, 401, "key is unknown"),
        (b"plain", {"Content-Encoding": "gzip"}, 400, "not gzip"),
        (gzip.compress(b"0" * 100)[:-9], {"Content-Encoding": "gzip"}, 400, "cut off"),
        (gzip.compress(bytes(2**20 + 1)), {"Content-Encoding": "gzip"}, 413, "over 1 MB"),
        (b"x", {"Content-Encoding": "zstd"}, 415, "gzipped"),
    ],
    ids=["broken", "unknown key", "not gzip", "cut off", "too large", "zstd"],
)
def test_a_refusal_is_a_status_in_the_requests_encoding(observed, monkeypatch, body, options, status, cause):
    monkeypatch.setattr(endpoint, "MAX_INFLATED_BYTES", 2**20)
    reply = observed.send_raw(body, **options)
    assert (reply.status_code, reply["Content-Type"]) == (status, PROTOBUF)
    assert cause in Status.FromString(reply.content).message


def test_a_broken_span_costs_no_other(observed):
    trace = refunding()
    reply = observed.send(*trace.spans, trace.spans[0] | {"spanId": ""})["partialSuccess"]
    assert reply["rejectedSpans"] == "1" and "needs a trace id" in reply["errorMessage"]
    assert len(observed.wait()) == 1
    for body in ("{", "[1]", '{"messages": []}'):
        refusal = observed.send_raw(body, "application/json")
        assert (refusal.status_code, refusal.json()["code"]) == (400, 3)
        assert refusal.json()["message"] == refusal.json()["error"]["message"]


@pytest.mark.parametrize("seed", range(4))
def test_spans_that_come_late_out_of_order_and_twice_leave_one_right_turn(observed, seed):
    observed.add_rules()
    spans = refunding(end_user="ana", session="s-1").spans * 2
    random.Random(seed).shuffle(spans)
    ids = set()
    for span in spans:
        observed.send(span)
        for turn in observed.wait():
            ids.add((turn.id, turn.trace_id))
            assert all(found in ("unchecked", VERDICTS[rule]) for rule, found in verdicts(turn).items())
    (turn,) = Generation.objects.all()
    assert (len(ids), turn.end_user, turn.gap, turn.total_tokens) == (1, "ana", "", 321)
    assert (calls_of(turn), verdicts(turn), CountedCall.objects.count()) == (CALLS, VERDICTS, 2)
    assert [each.content for each in turn.conversation.messages.all()] == [
        "Refund order A",
        "It is refunded.",
    ]


def test_a_trace_waits_a_while_for_its_root_and_longer_for_its_reply(observed):
    observed.send(*refunding("No root").spans[1:], *refunding("No end", at=100).spans[1:3])
    assert observed.wait(3) == []
    assert [(turn.user_text, turn.gap) for turn in observed.wait(8)] == [("No root", "")]
    assert [(turn.user_text, turn.gap) for turn in observed.wait()][1] == ("No end", "no_reply")


@pytest.mark.parametrize("session", ["s-1", None])
def test_an_earlier_turn_that_comes_later_takes_its_place(observed, session):
    observed.add_rules()
    first, second = Trace(), Trace(at=60)
    chat = first.turn(
        first.agent(session=session), [user("Where is A?")], [call("lookup_order", order_id="A")], "Here."
    )
    history = [] if session else chat
    refund = call("issue_refund", order_id="A", amount=5)
    second.turn(second.agent(session=session), [*history, user("Refund it")], [refund], "Done.")
    observed.send(*second.spans)
    (early,) = observed.wait()
    observed.send(*first.spans)
    earlier, later = observed.wait()
    assert (later.id, verdicts(later)["Look up first."]) == (early.id, "followed")
    assert (len(calls_of(earlier)), len(calls_of(later))) == (1, 1)
    if session:
        assert [each.content for each in later.conversation.messages.all()] == [
            "Where is A?",
            "Here.",
            "Refund it",
            "Done.",
        ]


def review(turn):
    """Two verdicts are corrected, the refund is flagged and made a case, and the reply is corrected."""
    actor, refund = Actor.system(turn.project_id), turn.calls.get(name="issue_refund")
    for firing in turn.firings.filter(action__in=["At most 100.", "Say sorry."]):
        correct_verdict(actor=actor, firing_id=firing.id, verdict="followed", note="qzxnote")
    flag_call(actor=actor, call=refund, reason="qzxnote: too much")
    flag_reply(actor=actor, generation_id=turn.id, corrected_reply="qzxnote: sorry")
    case = case_from_call(refund)
    case.rule = ProceduralRule.objects.first()
    case.save()


def reviews():
    corrected = Firing.objects.filter(decided_by="person")
    return [
        set(corrected.values_list("generation__user_text", "action", "call__name", "verdict", "evidence")),
        {(each.id, each.turn.user_text, str(each), each.reason) for each in Flag.objects.all()},
        set(RuleCase.objects.values_list("generation__user_text", "attempt__name")),
    ]


@pytest.mark.parametrize("late", ["its own span", "an earlier trace", "an earlier turn of its trace"])
def test_a_late_span_loses_nothing_that_people_have_said(observed, api, owner, late):
    rules = observed.add_rules()
    trace, hello = Trace(at=60), [user("Hello")]
    root = trace.agent(session="s-1")
    if late == "an earlier turn of its trace":
        trace.turn(root, hello, [], "Hi.")
    refund = call("issue_refund", order_id="A", amount=240)
    trace.turn(root, [*hello, says("Hi."), user("Refund A")], [refund], "Done.")
    if late == "an earlier trace":
        delayed = refunding("Before", session="s-1").spans
    else:
        delayed = [trace.spans.pop(1)]
    observed.send(*trace.spans)
    (turn,) = observed.wait()
    review(turn)
    said = reviews()
    if late == "its own span":
        api.patch(f"rules/{rules['Say sorry.']}", {"status": "inactive"})
    observed.send(*delayed)
    anew = observed.wait()[-1]
    assert anew.changed_at > turn.changed_at
    assert reviews() == said and [len(each) for each in said] == [2, 2, 1]
    assert not HeldReview.objects.exists()
    assert "qzxnote" in owner.client.get(f"/p/{anew.project_id}/traces/{anew.trace_id}").text


def test_erasing_takes_what_is_set_aside_and_a_trace_that_was_on_its_way(observed, api):
    observed.add_rules()
    observed.send(*refunding(end_user="ana", session="s-1").spans)
    review(*observed.wait())
    set_aside(ObservedTurn.objects.all())
    api.post("end-users/erase", {"end_user": "ana"})
    observed.send(*refunding("qzxnote", at=60, end_user="ana", session="s-1").spans)
    observed.send(*refunding("I am back", at=5, beginning=clock.now(), end_user="ana", session="s-1").spans)
    assert [turn.user_text for turn in observed.wait()] == ["", "I am back"]
    assert columns_holding("qzxnote") == set()


def test_model_calls_in_traces_of_their_own_are_one_turn(observed):
    observed.add_rules()
    chats = [span for span in refunding().spans if span["name"] == "chat m"]
    first, second, third = (span | {"traceId": Trace().id, "parentSpanId": ""} for span in chats)
    for span in (third, first, second):
        observed.send(span)
        turns = observed.wait()
    (turn,) = turns
    assert (calls_of(turn), verdicts(turn), turn.total_tokens) == (CALLS, VERDICTS, 321)


def test_a_failed_turn_keeps_its_calls_and_its_reply_is_not_judged(observed):
    observed.add_rules()
    trace, refund = Trace(), call("issue_refund", order_id="A", amount=5)
    root = trace.agent(error="The tool crashed")
    trace.chat(root, [user("Refund A")], asks(refund))
    trace.tool(root, refund, error="Down")
    observed.send(*trace.spans)
    (turn,) = observed.wait(3)
    assert (turn.status, turn.error, turn.calls.get().outcome) == ("failed", "The tool crashed", "failed")
    assert (verdicts(turn)["Look up first."], verdicts(turn)["Say sorry."]) == ("ignored", "")


@pytest.mark.parametrize("way", ["live", "file"])
def test_a_turn_without_content_cannot_be_checked(observed, api, owner, way):
    observed.add_rules()
    api.post("rules", {"trigger": ON_REFUNDS, "action": "Never refund.", "mode": "block"})
    spans = list(map(without_content, refunding().spans))
    if way == "live":
        observed.send(*spans)
    else:
        conversations = [row.conversation for row in read(export(*spans))]
        api.post("conversations/import", {"agent_id": observed.agent.id, "conversations": conversations})
    (turn,) = observed.wait(3)
    assert verdicts(turn) == dict.fromkeys(RULES, "unchecked") | {"Never refund.": "ignored"}
    assert [(name, arguments) for name, arguments, _ in calls_of(turn)] == [
        ("lookup_order", None),
        ("issue_refund", None),
    ]
    for action, rule in RULES.items():
        tried = api.post("rules/backtest", {"rule": {"action": action, **rule}})
        assert [tried[key] for key in ("followed", "ignored", "stopped", "stopped_replies")] == [0] * 4
        assert tried["uncaptured_turns"] == 1 and "1 turn cannot be checked" in tried["summary"]
    page = owner.client.get(f"/p/{turn.project_id}/traces/{turn.trace_id}").text
    assert "This turn cannot be checked" in page and "include_content=True" in page


def test_a_call_whose_arguments_are_unknown_makes_no_later_verdict_a_guess(observed):
    observed.add_rules()
    later = Trace(at=60)
    later.turn(
        later.agent(session="s-1"), [user("Again")], [call("issue_refund", order_id="A", amount=5)], "Done."
    )
    observed.send(*map(without_content, refunding(session="s-1").spans), *later.spans)
    _, turn = observed.wait()
    assert (turn.gap, set(verdicts(turn).values())) == ("no_history", {"unchecked"})


def test_other_spans_are_not_kept_though_they_may_name_the_user(observed):
    trace = Trace()
    request = trace.span("POST /qzchat", {"http.request.method": "POST", "enduser.id": "ana"}, lasts=40)
    observed.send(request, Trace().span("SELECT", {"db.query.text": "qzquery"}))
    observed.send(*refunding().spans, scope="naturali")
    assert observed.wait() == [] and ObservedTrace.objects.count() == 1
    trace.span("SELECT", {"db.query.text": "qzquery"}, request)
    trace.turn(request, [user("Hello")], [], "Hi.")
    observed.send(*trace.spans)
    assert [turn.end_user for turn in observed.wait(3)] == ["ana"]
    assert not columns_holding("qzquery") and not columns_holding("qzchat")


def test_a_session_never_joins_a_conversation_that_the_gate_reads(observed, api):
    observed.add_rules()
    body = {
        "agent_id": observed.agent.id,
        "conversation_id": "s-1",
        "messages": [{"role": "user", "content": "Hi"}],
    }
    live = api.post("turns", body)["id"]
    observed.send(*refunding(session="s-1").spans)
    observed.wait()
    refund = {"id": "c1", "name": "issue_refund", "arguments": {"order_id": "A", "amount": 5}}
    assert api.post(f"turns/{live}/tool-calls", refund)["decision"] == "block"
    assert Conversation.objects.count() == 2


@pytest.mark.parametrize("has_settled", [True, False])
def test_erasing_takes_their_spans_and_no_late_one_brings_them_back(observed, api, has_settled):
    hers = refunding("I am qzxwombat", end_user="qzxwombat@example.com", session="qzxwombat-1")
    unnamed = refunding("It is qzxwombat again", at=60, session="qzxwombat-1")
    observed.send(*hers.spans[:-1], *unnamed.spans, *refunding(end_user="ben", at=120).spans)
    if has_settled:
        observed.wait()
    api.post("end-users/erase", {"end_user": "qzxwombat@example.com"})
    assert columns_holding("qzxwombat") == set()
    assert observed.send(*hers.spans)["partialSuccess"]["rejectedSpans"] == "6"
    assert observed.wait()[-1].end_user == "ben"
    assert columns_holding("qzxwombat") == set()


def test_spans_are_kept_for_a_day_and_a_repeat_after_that_makes_no_second_turn(observed):
    trace = refunding(end_user="ana")
    observed.send(*trace.spans, Trace().span("GET /", {"enduser.id": "ben"}))
    for seconds, spans in [(61, 7), (600, 6), (24 * 3600, 0)]:
        observed.wait(seconds)
        forget_old_traces.function()
        assert ObservedSpan.objects.count() == spans
    assert "more than a day ago" in observed.send(*trace.spans)["partialSuccess"]["errorMessage"]
    assert len(observed.wait(31 * 24 * 3600)) == 1
    forget_old_traces.function()
    assert not ObservedTrace.objects.exists()


def test_a_turn_that_cannot_be_recorded_says_why_and_holds_up_no_other(observed):
    trace = Trace()
    trace.chat(None, [user("Hello")], asks(call("x" * 300)))
    trace.chat(None, [user("Hello")], says("Hi."), instructions="Other.", tools=None)
    observed.send(*trace.spans, *refunding(at=60).spans)
    odd, usual = observed.wait()
    assert odd.error.startswith("This turn could not be recorded") and usual.status == "completed"


def test_a_later_export_of_a_session_adds_its_turns(api, agent):
    for at in (0, 0, 600):
        conversations = [row.conversation for row in read(export(*refunding(at=at, session="s-1").spans))]
        api.post("conversations/import", {"agent_id": agent.id, "conversations": conversations})
    assert [calls_of(turn) for turn in Conversation.objects.get().generations.all()] == [CALLS] * 2


@pytest.mark.django_db(transaction=True)
def test_requests_and_workers_at_the_same_time(observed, api):
    traces = [refunding(order=str(number), at=number * 60, session="s-1") for number in range(4)]
    batches = [[trace.spans[index] for trace in random.sample(traces, 4)] for index in range(6)] * 2

    def in_thread(work, argument):
        try:
            return work(argument)
        finally:
            connection.close()

    def send(spans):
        return ApiClient(api.token, observed.agent.project_id).post(observed.path, export(*spans))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(in_thread, [send] * 12, batches)) == [{}] * 12
        ObservedTrace.objects.update(due_at=clock.now(), received_at=clock.now() - timedelta(minutes=2))
        list(pool.map(in_thread, [settle_traces] * 4, [observed.agent] * 4))
    turns = observed.wait()
    assert [[each.arguments["order_id"] for each in turn.calls.all()] for turn in turns] == [
        [n, n] for n in "0123"
    ]
    assert ObservedSpan.objects.count() == 24 and turns[0].metadata == {"otel_trace_id": traces[0].id}


@pytest.mark.parametrize("is_one_trace", [True, False])
def test_a_late_turn_of_a_session_takes_no_more_function_calls_than_an_early_one(
    observed, monkeypatch, is_one_trace
):
    counts, play = [], playing._play

    def counted(*arguments):
        with cProfile.Profile() as profile:
            turn = play(*arguments)
        counts.append(pstats.Stats(profile).total_calls)
        return turn

    monkeypatch.setattr(playing, "_play", counted)
    traces = [Trace()] * 30 if is_one_trace else [Trace(number * 60) for number in range(30)]
    roots = {trace: trace.agent(session="s", lasts=1000 if is_one_trace else 30) for trace in set(traces)}
    for number, trace in enumerate(traces):
        trace.turn(roots[trace], [user(f"Order {number}?")], [call("lookup_order", order_id=number)], "Sent.")
    observed.send(*(span for trace in roots for span in trace.spans))
    assert [len(calls_of(turn)) for turn in observed.wait()] == [1] * 30
    assert min(counts[-5:]) < 1.02 * min(counts[12:17])
