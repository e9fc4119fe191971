import pytest

from memory.search.terms import as_indexed, digest_of, terms_of
from memory.services.stores import create_store


def assert_indexed(store):
    """Search holds each live memory once, in its owner's partition, as a fresh write would put it there."""
    assert not store.memories.filter(invalidated_at=None, passage=None)
    for partition in store.partitions.all():
        assert partition.size == partition.passages.count()
        for passage in partition.passages.all():
            assert (passage.memory.owner, passage.memory.private_to) == (
                partition.owner,
                partition.private_to,
            )
            assert passage.digest == digest_of(partition.pk, passage.text)
            assert passage.terms.split() == as_indexed(partition.pk, terms_of(passage.text))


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
