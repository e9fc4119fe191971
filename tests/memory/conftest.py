import pytest

from memory.search.terms import digest_of, shelved, terms_of
from memory.services.stores import create_store


def assert_shelved(store):
    """Search holds each live memory once, on its owner's shelf, as a fresh write would put it there."""
    assert not store.memories.filter(invalidated_at=None, passage=None)
    for shelf in store.shelves.all():
        assert shelf.size == shelf.passages.count()
        for passage in shelf.passages.all():
            assert (passage.memory.owner, passage.memory.private_to) == (shelf.owner, shelf.private_to)
            assert passage.digest == digest_of(shelf.pk, passage.text)
            assert passage.terms.split() == shelved(shelf.pk, terms_of(passage.text))


@pytest.fixture
def store(actor):
    return create_store(actor=actor, fields={"name": "Customers"})


@pytest.fixture
def write(api, store):
    """`write("Prefers email", end_user="ana")`: the API's reply."""
    return lambda content, **fields: api.post(
        "memories", {"memory_store_id": store.id, "content": content, **fields}
    )


@pytest.fixture
def find(api):
    """`find("email", end_user="ana")`: the texts that search returns, best first."""

    def find(query, **fields):
        return [hit["content"] for hit in api.post("knowledge/search", {"query": query, **fields})["results"]]

    return find


@pytest.fixture
def live(store):
    """`live()`: the texts of the store's live memories, oldest first."""
    return lambda: [
        memory.content for memory in store.memories.filter(invalidated_at=None).order_by("created_at")
    ]
