import pytest

from naturali.agents.models import Conversation
from wiki.services.teaching import set_always_ask


@pytest.fixture
def url(project):
    return f"/p/{project.id}/conversations"


def test_a_conversation_shows_words_calls_and_traces_in_order(viewer, play, url):
    first = play("Where is <b>A1</b>?", conversation="c1", end_user="ana")
    first.call("lookup_order", {"order_id": "A1"})
    first.reply("On its way.")
    second = play("Thanks", conversation="c1").generation

    page = viewer.client.get(f"{url}/{second.conversation_id}").text

    parts = [
        "&lt;b&gt;A1",
        "lookup_order(",
        first.generation.trace_id,
        "On its way.",
        "Thanks",
        second.trace_id,
    ]
    assert sorted(parts, key=page.index) == parts


def test_the_list_is_filtered_by_customer_and_status(owner, play, url):
    def listed(query):
        return [
            (row.opening, row.message_count) for row in owner.client.get(f"{url}?{query}").context["page"]
        ]

    play("From Ana", conversation="c1", end_user="ana").reply()
    bens = play("From Ben", conversation="c2", end_user="ben").reply().conversation_id
    owner.client.post(f"{url}/{bens}/status", {"status": "closed"})

    assert listed("q=ANA") == [("From Ana", 2)]
    assert listed("status=closed") == [("From Ben", 2)]
    owner.client.post(f"{url}/{bens}/delete")
    assert listed("") == [("From Ana", 2)]


def test_pages_take_as_many_queries_for_many_rows_as_for_2(owner, project, play, url, count_queries):
    def add(turns, conversations):
        for _ in range(turns):
            turn = play("Hello", conversation="long")
            turn.call("lookup_order", {"order_id": "A1"})
            turn.reply()
        Conversation.objects.bulk_create(Conversation(project=project) for _ in range(conversations))
        return count_queries(owner, url), count_queries(owner, f"{url}/{turn.generation.conversation_id}")

    assert add(2, 1) == add(6, 48)


def test_a_held_call_links_to_its_request_and_a_failed_one_says_so(viewer, actor, play, url):
    set_always_ask(actor=actor, tool_name="issue_refund", enabled=True)
    turn = play("Refund A1", conversation="c1")
    turn.call("lookup_order", {"order_id": "A1"}, {"error": "No such order"})
    held = turn.call("issue_refund", {"order_id": "A1", "amount": 5})

    page = viewer.client.get(f"{url}/{turn.reply().conversation_id}").text

    assert (
        page.index("Failed") < page.index("Held for approval") < page.index(f"approvals/{held.approval_id}")
    )
