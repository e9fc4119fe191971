"""Which earlier calls a call can see, live and in a backtest."""

from naturali.turns import pipeline
from naturali.turns.recorded import backtest_window, recorded_turns
from tests.support.http import call, calls

ORDER = {"order_id": "A"}
REFUND = {"order_id": "A", "amount": 20}


def seen(playing, attempt):
    """What the gate saw, checked against what a backtest reads back."""
    live = playing.turn.describe(attempt, None).history
    project_id = attempt.project_id
    recorded = next(t for t in recorded_turns(project_id, backtest_window(project_id)[:1]))
    assert recorded.describe(recorded.attempts[attempt.position]).history == live
    return [(past.name, past.settled, past.ok) for past in live]


def test_a_call_sees_the_result_of_an_earlier_message(play):
    turn = play()
    turn.call("lookup_order", ORDER, '{"status": "pending"}')
    refund = turn.gate("issue_refund", REFUND)
    assert seen(turn, refund) == [("lookup_order", True, True)]
    assert turn.turn.made_calls[0].result == {"status": "pending"}


def test_a_call_in_the_same_message_is_not_settled_even_if_its_result_is_in(play):
    turn = play()
    turn.call("lookup_order", ORDER, parallel_calls=2)
    assert seen(turn, turn.gate("issue_refund", REFUND, parallel_calls=2)) == [("lookup_order", False, None)]


def test_a_result_reported_later_is_not_seen_in_hindsight(play):
    turn = play()
    lookup = turn.gate("lookup_order", ORDER)
    refund = turn.gate("issue_refund", REFUND)
    pipeline.report_result(turn.turn, lookup.call_id, "ok")
    assert seen(turn, refund) == [("lookup_order", False, None)]


def test_a_conversation_carries_calls_across_turns_and_no_further(play):
    first = play(conversation="one")
    first.call("lookup_order", ORDER, "Error: no such order")
    first.reply()
    second = play(conversation="one")
    assert seen(second, second.gate("issue_refund", REFUND)) == [("lookup_order", True, False)]
    other = play(conversation="two")
    assert seen(other, other.gate("issue_refund", REFUND)) == []


def test_history_supplied_before_we_had_a_record_stays_with_the_conversation(play):
    supplied = [
        calls(call("lookup_order", ORDER, "c")),
        {"role": "tool", "tool_call_id": "c", "content": "ok"},
    ]
    first = play([*supplied, {"role": "user", "content": "Thanks"}], conversation="one")
    first.call("send_email", {})
    first.reply()
    second = play(conversation="one")
    names = [name for name, _, _ in seen(second, second.gate("issue_refund", REFUND))]
    assert names == ["lookup_order", "send_email"]


def test_a_result_belongs_to_the_nearest_call_with_its_id(play):
    supplied = [
        calls(call("lookup_order", ORDER, "same")),
        calls(call("send_email", {}, "same")),
        {"role": "tool", "tool_call_id": "same", "content": '{"error": "bounced"}'},
        {"role": "user", "content": "And now?"},
    ]
    assert [(c.name, c.ok) for c in play(supplied).turn.made_calls] == [
        ("lookup_order", None),
        ("send_email", False),
    ]


def test_a_call_that_skipped_the_gate_takes_its_place_among_the_gated(play):
    turn = play()
    turn.call("lookup_order", ORDER, id="gated")
    skipped = [
        calls(call("issue_refund", REFUND, "x")),
        {"role": "tool", "tool_call_id": "x", "content": "done"},
    ]
    pipeline.complete_turn(turn.turn, [*skipped, *turn.turn.transcript.output])
    refund, lookup = turn.generation.calls.all()
    assert (refund.decision, refund.message_index, lookup.message_index) == ("ungated", 1, 3)
    assert seen(turn, refund) == []


def test_results_of_earlier_turns_are_fetched_once_and_only_when_one_is_read(play, django_assert_num_queries):
    results = [{"status": "paid", "total": 1.5}, "Not JSON", 7, None]
    first = play("My card is 4242 4242 4242 4242", conversation="one")
    for result in [*results, {"card": "4242 4242 4242 4242"}]:
        first.call("lookup_order", ORDER, result)
    first.reply()
    turn = play(conversation="one").turn
    made = turn.made_calls

    with django_assert_num_queries(1):
        assert [call.result for call in made] == [*results, {"card": "4242 4242 4242 4242"}]
