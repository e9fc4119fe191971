import pytest

from approvals.call_words import describe_call


@pytest.mark.parametrize(
    ("name", "arguments", "sentence"),
    [
        ("issue_refund", {"order_id": "A1", "amount": 240}, "issue a refund of 240 for order A1"),
        ("refund", {"amount": 1240.5, "currency": "eur"}, "refund €1,240.50"),
        ("refund", {"amount": 0.125, "currency": "KWD"}, "refund 0.125 KWD"),
        ("refund", {"amount_cents": 24000}, "refund"),
        ("cancel_pending_order", {"order_id": "#W1"}, "cancel pending order #W1"),
        ("refund", {"user_id": "u", "payment_method_id": "p", "order_id": 1}, "refund for order 1"),
        ("apply_discount", {"order_id": 3, "percent": 25}, "apply a discount of 25% for order 3"),
        ("sendEmail", {"to": "ana@example.com"}, "send an email to ana@example.com"),
        ("update_address", {"userId": 7}, "update the address for user 7"),
        ("stripe_create_refund", {"amount_usd": 5}, "create a refund of $5 in stripe"),
        ("write_off", {"invoice_id": 4, "amount": 90}, "write off 90 for invoice 4"),
        ("release_deposit", {"booking_id": 7, "amount": 600}, "release the deposit of 600 for booking 7"),
        ("frobnicate", {"order_id": "A1"}, "use frobnicate for order A1"),
        ("退款", "{not json", "use 退款"),
    ],
)
def test_a_call_reads_as_a_sentence(name, arguments, sentence):
    assert describe_call(name, arguments) == sentence
