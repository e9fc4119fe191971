import pytest

from approvals.briefing.looked_up import looked_up_before
from approvals.briefing.rule_fields import places_read
from approvals.briefing.sheets import make_sheet
from approvals.models import Approval
from approvals.services.erasing import erase_items
from naturali.turns import pipeline
from naturali.turns.services.deleting import delete_turns

ORDER = {
    "order_id": "A1",
    "status": "delivered",
    "total": 90.0,
    "gift": False,
    "delivered_at": "2026-03-04",
    "shipping": {"carrier": "Post", "zone": "EU"},
    "items": [{"name": "Kettle", "price": 40}, {"name": "Mug", "price": 50}],
}
REFUND = {"order_id": "A1", "amount": 90}


def looked_up(attempt, *rules):
    return looked_up_before(Approval.objects.get(pk=attempt.approval_id).attempt, places_read(rules))


def lines_of(facts):
    return [(fact.label, *fact.lines) for fact in facts]


@pytest.mark.parametrize(
    "when",
    [
        'records.order.shipping.zone == "EU"',
        'records.order.shipping.zone.startsWith("E") && [1].exists(n, n < args.amount)',
    ],
)
def test_the_calls_record_comes_first_and_in_it_what_the_rule_reads(play, add_rule, read, when):
    rule = add_rule("approve", when=when)
    turn = play("Refund me")
    turn.call("lookup_order", {"order_id": "A1"}, {"data": ORDER})
    turn.call("lookup_order", {"order_id": "B2"}, {"order_id": "B2", "status": "lost"})
    attempt = turn.call("issue_refund", REFUND)

    found = looked_up(attempt, rule)
    (order,), (other,) = found.sheets, found.folded
    assert lines_of(order.facts) == [
        ("Shipping zone", "EU"),
        ("Status", "delivered"),
        ("Total", "90"),
        ("Delivered at", "4 Mar 2026"),
        ("Gift", "no"),
    ]
    assert lines_of(order.folded)[0] == ("Items", "Name: Kettle · Price: 40", "Name: Mug · Price: 50")
    assert other.title == "Lookup order: B2"
    assert "What the agent looked up Order A1 Shipping zone EU" in read(f"approvals/{attempt.approval_id}")


def test_only_results_that_came_before_the_call_are_shown(play, ask_first):
    earlier = play("Hello", conversation="chat")
    earlier.call("lookup_order", {"order_id": "A1"}, {"order_id": "A1", "status": "shipped"})
    slow = earlier.gate("get_stock", {"sku": "K1"})
    turn = play("Refund me", conversation="chat")
    alongside = turn.gate("get_customer", {"customer_id": "C7"}, parallel_calls=2)
    attempt = turn.gate("issue_refund", REFUND, parallel_calls=2)
    pipeline.record_result(turn.turn, alongside, {"customer_id": "C7", "tier": "gold"})
    pipeline.record_result(earlier.turn, slow, {"sku": "K1", "left": 3})
    turn.call("lookup_order", {"order_id": "A1"}, {"order_id": "A1", "status": "lost"})
    play("Well?", conversation="chat").call("lookup_order", {"order_id": "A1"}, ORDER)

    found = looked_up(attempt)
    assert [lines_of(sheet.facts) for sheet in (*found.sheets, *found.folded)] == [[("Status", "shipped")]]


def test_failed_look_ups_and_receipts_are_no_facts(play, ask_first, add_rule):
    late = add_rule("instruct", when='records.order.status == "late"', action="Apologise.")
    turn = play("Refund me")
    turn.call("lookup_order", {"order_id": "A1"}, {"error": "Order not found"})
    turn.call("send_email", {"to": "ana@example.com"}, "Sent")
    found = looked_up(turn.call("issue_refund", REFUND), late)
    assert (found.sheets, found.lacking) == ([], ["order"])


def test_a_text_is_shown_once_and_stays_text(play, ask_first, owner, url):
    turn = play("Refund me")
    turn.call("refund_policy", {}, "Old policy")
    turn.call("refund_policy", {}, "<script>alert(1)</script> **30 days** {{ 7 }}")
    turn.call("lookup_order", {"order_id": "A1"}, {"order_id": "A1", "<img src=x>": "<b hx-get=x>"})
    page = owner.client.get(url(f"approvals/{turn.call('issue_refund', REFUND).approval_id}")).text
    assert page.count("&lt;script&gt;alert(1)&lt;/script&gt; **30 days** {{ 7 }}") == 1
    assert "&lt;b hx-get=x&gt;" in page
    assert not any(text in page for text in ("Old policy", "<script>alert", "<img src=x", "<b hx-get"))


def nested(depth):
    return {"inner": [nested(depth - 1)]} if depth else "bottom"


@pytest.mark.parametrize(
    "result",
    [
        "word " * 100_000,
        list(range(50_000)),
        [{"id": number, "note": "x" * 500} for number in range(2000)],
        {f"field_{number}" * 30: "x" * 500 for number in range(2000)},
        {f"A{number}": {"status": "open"} for number in range(2000)},
        nested(90),
        [[], {}, None, [[1]]],
        {"": None, "created": 1e300, "when": "9999-99-99"},
        {},
        0,
    ],
    ids=lambda result: type(result).__name__,
)
def test_any_result_stays_small(result):
    sheet = make_sheet("Result", result)
    assert 0 < len(sheet.facts) <= 6
    assert len(str(lines_of(sheet.facts))) < 1300
    assert len(str(lines_of(sheet.folded))) < 6000


def test_a_list_says_how_much_is_left_out_and_unix_time_is_a_date():
    sheet = make_sheet("Account", {"created": 1767225600, "cards": [{"last": n} for n in range(10)]})
    assert lines_of(sheet.facts) == [
        ("Created", "1 Jan 2026, 00:00"),
        ("Cards", "Last: 0", "Last: 1", "Last: 2"),
    ]
    assert sheet.facts[1].unlisted == 7


def test_long_fields_are_folded_unless_a_rule_reads_them_and_labels_keep_their_digits():
    record = {"line1": "High Street", "line2": "Flat 4", "about": "word " * 20}
    assert [fact.label for fact in make_sheet("Address", record).facts] == ["Line1", "Line2"]
    assert lines_of(make_sheet("Address", record, [("zip",), ("about",)]).facts)[:2] == [
        ("Zip", "not known"),
        ("About", record["about"].strip()),
    ]


def test_many_look_ups_are_cut_to_the_latest(play, ask_first):
    turn = play("Refund me")
    for number in range(13):
        turn.call("get_stock", {"sku": f"K{number}"}, number)
    found = looked_up(turn.call("issue_refund", REFUND))
    assert [sheet.title for sheet in found.sheets] == ["Get stock: K12", "Get stock: K11"]
    assert (len(found.folded), found.left_out) == (8, 3)


def test_the_card_opens_without_its_trace_and_after_erasing(refund, ask_first, project, read):
    deleted, erased = refund(10, "mislaid").approval_id, refund(20, "mislaid").approval_id
    assert "Status mislaid" in read(f"approvals/{erased}")
    delete_turns(project_id=project.id, generation_ids=[Approval.objects.get(pk=deleted).generation_id])
    erase_items({erased})
    assert "The trace has been deleted" in read(f"approvals/{deleted}")
    assert "mislaid" not in read(f"approvals/{deleted}") + read(f"approvals/{erased}")
