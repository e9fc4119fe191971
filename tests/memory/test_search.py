import numpy as np
import pytest
from django.db import transaction

from memory.models import Owner
from memory.search import postgres
from memory.search.dialect import dialect
from memory.selectors import search
from memory.services import index
from memory.services.documents import index_document, remove_document
from memory.services.writing import Fact, write_memory
from naturali.embeddings import Embedding

POLICY = (
    "# Returns\n\nUnused items can be sent back within 30 days.\n\n# Delivery\n\nParcels leave Leeds daily."
)


def test_a_question_finds_its_fact_without_sharing_a_word(write, find):
    for fact in ("Owns a bicycle", "Is allergic to shellfish", "Pays by card"):
        write(fact)
    assert find("Can she eat prawns?")[0] == "Is allergic to shellfish"


def test_a_reader_sees_their_own_their_tenants_and_the_projects(write, find):
    owners = {
        "project": {},
        "acme": {"tenant": "acme"},
        "globex": {"tenant": "globex"},
        "ana at acme": {"tenant": "acme", "end_user": "ana"},
        "ben at acme": {"tenant": "acme", "end_user": "ben"},
        "ana alone": {"end_user": "ana"},
    }
    for name, owner in owners.items():
        write(f"Note {name}", **owner)
    assert set(find("note", tenant="acme", end_user="ana")) == {
        "Note project",
        "Note acme",
        "Note ana at acme",
    }
    assert set(find("note", end_user="ana")) == {"Note project", "Note ana alone"}
    assert find("note", end_user="carl") == find("note") == ["Note project"]


def test_an_exact_id_beats_its_lookalikes(write, find):
    for number in range(2030, 2060):
        write(f"Invoice INV-{number} was paid late")
    write("The parcel for INV-7741 went to the neighbour")
    assert find("was invoice inv-2041 paid?", limit=1) == ["Invoice INV-2041 was paid late"]
    assert find("was invoice INV-7741 paid late?", limit=1) == [
        "The parcel for INV-7741 went to the neighbour"
    ]


@pytest.mark.parametrize(
    ("query", "fact"),
    [
        ("上海", "客户住在上海"),
        ("москве", "Клиент живёт в Москве"),
        ("sao paulo", "Mora em São Paulo"),
        ("서울", "고객은 서울에 산다"),
    ],
)
def test_words_in_other_languages_are_found(write, find, query, fact):
    for text in ("客户住在北京", "客户喜欢大海", "Клиент живёт в Казани", "Lives in Rio", fact):
        write(text)
    assert find(query)[0] == fact


@pytest.mark.parametrize(
    "query", ['"a" OR (b* -', "'; --", "a:* & !b | \\", "NEAR(x y) %s {0} %(a)s", "?", "x1 " * 9000, "ั"]
)
def test_query_syntax_is_only_text(write, find, query):
    write("Lives in Lisbon")
    assert find(query) == ["Lives in Lisbon"]


def test_filters_apply_before_the_limit(api, write, find):
    for number in range(25):
        write(f"Order {number} was a bicycle")
    write("Prefers email", tags={"kind": "preference"})
    other = api.post("memory-stores", {"name": "Other"})
    write("Drinks tea", memory_store_id=other["id"])
    assert find("bicycle", tags={"kind": "preference"}, limit=1) == ["Prefers email"]
    assert find("bicycle", memory_store_ids=[other["id"]], limit=1) == ["Drinks tea"]
    assert find("tea", min_similarity=0.5) == ["Drinks tea"]
    assert find(None, tags={"kind": "preference"}) == ["Prefers email"]


def test_people_who_keep_a_store_search_every_owner(actor, store, write):
    write("Lives in Lisbon", end_user="ana")
    write("Owns a bicycle", end_user="ben")
    assert [hit.memory.end_user for hit in search.search_store(actor, store.id, "bike")] == ["ben", "ana"]


def test_among_very_many_owners_those_who_used_the_words_are_searched(actor, store, write, monkeypatch):
    monkeypatch.setattr(search, "MAX_OWNERS_SEARCHED", 1)
    write("Owns a bicycle", end_user="ben")
    write("Lives in Lisbon", end_user="ana")
    assert [hit.content for hit in search.search_store(actor, store.id, "the bicycle?")] == ["Owns a bicycle"]


def test_a_page_is_found_by_its_passage_until_it_is_removed(api, project, find, run_jobs):
    index_document(project_id=project.id, page_id="page_1", title="Policy", body=POLICY)
    assert find("parcels") == ["# Delivery\n\nParcels leave Leeds daily."]
    run_jobs()
    best = api.post("knowledge/search", {"query": "refund window"})["results"][0]
    assert (best["source_type"], best["page_id"], best["memory_id"]) == ("document", "page_1", None)
    assert "30 days" in best["content"]
    assert find("refund window", include_documents=False) == []
    remove_document(project_id=project.id, page_id="page_1")
    assert find("refund window") == []


def test_a_page_follows_its_latest_text_and_scope(project, find):
    index_document(project_id=project.id, page_id="page_1", title="Policy", body=POLICY)
    index_document(
        project_id=project.id, page_id="page_1", title="Policy", body="Parcels fly.", tenant="acme"
    )
    assert find("parcels") == []
    assert find("parcels", tenant="acme", end_user="ana") == ["Parcels fly."]


@pytest.mark.django_db(transaction=True)
def test_search_keeps_up_with_commits_and_ignores_rollbacks(api, actor, store, write, find):
    first = write("Owns a bicycle")
    assert find("bike") == ["Owns a bicycle"]
    with transaction.atomic():
        for text in ("Drinks tea", "Pays by card"):
            write_memory(actor=actor, store_id=store.id, fact=Fact(text))
        transaction.set_rollback(True)
    for number in range(20):
        write(f"Order {number} was late")
    api.post(f"memories/{first['id']}/retract")
    write("Has a cat")
    assert find("kitten", limit=1) == ["Has a cat"]
    assert "Owns a bicycle" not in find("bike", limit=50)


def test_the_nearest_of_a_small_owner_are_exact_beside_a_large_one(store, monkeypatch):
    monkeypatch.setattr(postgres, "EXACT_UP_TO", 100)  # so that the large partition goes through the graph
    random = np.random.default_rng(1)
    vectors = (random.normal(size=(312, 8)) @ random.normal(size=(8, 384))).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    for name, numbers in (("large", range(1, 300)), ("small", range(300, 312))):
        partition = index.lock_partition(store.project_id, store.id, Owner("", name))
        index.add_passages(
            partition, [index.new_passage(partition, str(n), Embedding("test", vectors[n])) for n in numbers]
        )
        found = dialect().nearest([partition], Embedding("test", vectors[0]), 10)
        closest_first = sorted(numbers, key=lambda n: -vectors[n] @ vectors[0])
        assert [int(row.text) for row in found] == closest_first[:10]


def test_a_common_word_leads_only_to_the_readers_own_live_memories(actor, store, write, find):
    with transaction.atomic():
        partition = index.lock_partition(actor.project_id, store.id, Owner("", "ana"))
        index.add_passages(
            partition,
            [index.new_passage(partition, f"Kettle {n}", None, page_id="page_1") for n in range(45)],
        )
    write("Kettle of Ben", end_user="ben")
    for _ in range(2):  # PostgreSQL answers the second search from what it kept of the first
        assert len(find("kettle", end_user="ana")) == 10
        assert find("kettle", end_user="ben") == ["Kettle of Ben"]

    with transaction.atomic():
        index.remove_passages(partition, partition.passages.all())
    write("Kettle of Ana", end_user="ana")
    assert find("kettle", end_user="ana") == ["Kettle of Ana"]


def test_a_stores_search_finds_an_id_whichever_of_many_owners_has_it(actor, store, write, monkeypatch):
    monkeypatch.setattr(postgres, "EXACT_UP_TO", 5)  # so that most of them go through the graph
    for number in range(23):
        write(f"Invoice INV-{2030 + number} was paid late", end_user=f"customer-{number}")
    for number in (2030, 2041, 2052):
        (hit,) = search.search_store(actor, store.id, f"INV-{number}", limit=1)
        assert hit.content == f"Invoice INV-{number} was paid late"
