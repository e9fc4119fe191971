import pytest

from memory.services.stores import create_store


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
