import pytest

from naturali.agents.models import Conversation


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
