import pytest

from wiki.engine.keywords import KeywordIndex, find_phrase


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("refund", "REFUNDS?"),
        ("refund", "It was refunded."),
        ("refunds", "the refund's status"),
        ("cancel", "I cancelled it"),
        ("ship", "free shipping"),
        ("policy", "your policies"),
        ("charge", "stop charging me"),
        ("café", "the CAFE"),
        ("resume", "my re\u0301sume\u0301"),
        ("Straße", "STRASSE"),
        ("money back", "a money-back\nguarantee"),
        ("don't know", "I don’t know"),
        ("refund", "ｒｅｆ\u200bｕｎｄ"),
        ("退款", "我想申请退款"),
        ("iPhone", "我的iPhone坏了"),
        ("คืนเงิน", "ขอคืนเงินครับ"),
        ("환불", "환불을 원해요"),
        ("C++", "I write c++ daily"),
        ("👎", "no👎"),
        ("???", "what???"),
    ],
)
def test_a_phrase_is_found(phrase, text):
    assert find_phrase(text, (phrase,)) == phrase


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("art", "start"),
        ("yes", "yesterday my eyes hurt"),
        ("account", "my accountant"),
        ("car", "a caring team"),
        ("new", "any news?"),
        ("money back", "back money"),
        ("C++", "plan C"),
        ("退款", "退货和付款"),
        ("कम", "कमी"),
        ("a.*", "anything"),
    ],
)
def test_a_lookalike_is_not_found(phrase, text):
    assert find_phrase(text, (phrase,)) is None


def test_overlapping_phrases_each_find_their_rule():
    index = KeywordIndex([("short", ["gift"]), ("long", ["voucher", "gift card"]), ("other", ["gift wrap"])])
    assert index.find("two gift cards") == {"short": "gift", "long": "gift card"}
