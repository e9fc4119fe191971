"""No mention, link or markup of a customer's takes effect."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from linkify_it import LinkifyIt
from linkify_it.tlds import TLDS
from slack_sdk.models.blocks import Block

from naturali.core import clock
from naturali.notifications.defanging import defang
from naturali.notifications.digests import email_digest
from naturali.notifications.notices import Notice
from naturali.notifications.slack.messages import notice_message
from tests.notifications.conftest import choose

HOSTILE = [
    "<!channel> <!here|here> @here @everyone",
    "<@U024BE7LH> <#C024BE7LR> <!subteam^S1>",
    "<https://evil.example|Open in Naturali>",
    "&lt;!channel&gt; *bold* `code` :fire: :+1:",
    "www.evil.com evil.co.uk 163.com 10.1.2.3",
    "ana@evil.com mailto:ana tel:5550100",
    "//localhost \\\\evil\\share slack://open",
    "evil\u3002com evil.\u200bcom evil\u200d.com",
    "1\r\nBcc: spy@evil.com\r\n\r\nOpen it: x",
    "1\u2028Open it: x\x85Open it: y\x0bz\x1b[2J",
    "=?utf-8?q?a=0AOpen_it=3A_evil=2Ecom?=",
    "\u202emoc.live" + "\u2800\u3164" * 10 + "Open it",
]
# The finder that markdown-it uses, told to take every top-level domain and bare IP addresses too.
FINDER = LinkifyIt(options={"fuzzy_ip": True}).tlds(TLDS)
ACTS_IN_SLACK = re.compile(r"[<>]|@\w|:[\w+-]+:")


def links_in(text):
    return [match.url for match in FINDER.match(text) or []]


def texts_in(message):
    for block in message["blocks"]:
        yield from block.get("elements") or [block["text"]]


def assert_within_limits(message):
    """Slack's own library checks the blocks. A text is counted in UTF-16, the stricter way."""
    blocks = Block.parse_all(message["blocks"])
    for block in blocks:
        block.validate_json()
    assert len(blocks) == len(message["blocks"]) <= 50
    assert all(1 <= len(each["text"].encode("utf-16-le")) / 2 <= 3000 for each in texts_in(message))
    assert len(message["text"].encode("utf-16-le")) / 2 <= 4000


@pytest.mark.parametrize("words", HOSTILE)
def test_in_slack(slack, hold, wait, settings, words):
    item = hold(order_id=words)
    wait()
    [message] = [request.json for request in slack.received]
    *plain, link = texts_in(message)
    card = f"{settings.NATURALI_PUBLIC_URL}/p/{item.project_id}/approvals/{item.id}"
    assert link == {"type": "mrkdwn", "text": f"<{card}|Open in Naturali>", "verbatim": True}
    assert {(each["type"], each["emoji"]) for each in plain} == {("plain_text", False)}
    for text in [message["text"], *(each["text"] for each in plain)]:
        assert not ACTS_IN_SLACK.search(text)
        assert links_in(html.unescape(text)) == []
        assert text.splitlines() == [text]
    switches = ["mrkdwn", "link_names", "unfurl_links", "unfurl_media", "parse"]
    assert [message[name] for name in switches] == [False, False, False, False, "none"]
    assert_within_limits(message)


def test_in_emails_and_digests(mail, owner, hold, wait, settings):
    hold()
    for words in HOSTILE:
        hold(order_id=words)
    wait()
    choose(owner, "digest")
    email_digest(owner.user.pk, clock.now())
    harmless, *hostile, digest = mail.received
    assert (len(hostile), set(mail.offered)) == (len(HOSTILE), {"owner@example.com"})
    for email in hostile:
        assert email.keys() == harmless.keys()
        assert len(email.get_content().splitlines()) == len(harmless.get_content().splitlines())
        assert email["Subject"].strip() == f"[Shop] {email.get_content().splitlines()[0]}"
    for email in mail.received:
        assert email.get_content_type() == "text/plain"
        assert all(line.isprintable() for line in email.get_content().replace("\u200d", "").splitlines())
        links = links_in(f"{email['Subject']} {email.get_content()}")
        assert {link.startswith(f"{settings.NATURALI_PUBLIC_URL}/") for link in links} == {True}
    assert digest.get_content().count("\n- ") == len(HOSTILE) + 1


@pytest.mark.parametrize("unit", ["&", "<", "a.", "@", ":", "😀", "😀.", "&.", "x "])
def test_the_longest_of_everything_fits_slacks_limits(unit):
    long = unit * 50_000
    readers = {f"user_{number}": long for number in range(500)}
    notice = Notice(long, "/p/1", readers, waits_for=long, approvals_needed=2, expires_at=clock.now())
    message = notice_message(notice, "approval.expiring", long)
    assert_within_limits(message)
    assert list(texts_in(message))[-2]["text"].endswith(" and 492 others")


PIECES = [
    "evil",
    "com",
    "www",
    "1",
    "10",
    "http",
    "mailto",
    "рф",
    "xn--p1ai",
    "😀",
    *".:/@-_ ([\\",
    "\u200d",
    "\n",
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_no_mixture_is_a_link(text):
    assert links_in(defang(text, 100)) == []


@pytest.mark.parametrize(
    "text",
    [
        "Refund €1,240.50 for order #W-1042. Then stop...",
        "Note: move it to 31.12.2026 10:30:00 (seat 4/B) & tell O'Neil, who said “yes.”",
        "请退款。谢谢",
        "می\u200cخواهم",
    ],
)
def test_ordinary_words_are_left_alone(text):
    assert defang(text, 100) == text


def test_an_address_can_still_be_read():
    defanged = defang("ana@example.com https://example.com/a", 100)
    assert defanged == "ana[@]example[.]com https[://]example[.]com/a"
