"""Searching pages ignores case and accents, on either database."""

from urllib.parse import urlencode

import pytest
from django.db.models import TextField
from django.db.models.functions import Cast

from naturali.core.search import every_word
from wiki.models import ProceduralRule


@pytest.fixture
def write(api):
    space = api.post("spaces", {"name": "Handbook"})
    return lambda body: api.post("pages", {"space_id": space["id"], "title": "Note", "body": body})


def found(api, query):
    return [page["body"] for page in api.get(f"pages?{urlencode({'q': query})}")["data"]]


@pytest.mark.parametrize(
    ("body", "query"),
    [
        ("The café opens at nine", "cafe"),
        ("The cafe opens at nine", "CAFÉ"),
        ("Two cafe\u0301s are closed", "cafés"),
        ("Hauptstraße 5", "hauptstrasse"),
        ("Hauptstrasse 5", "Hauptstraße"),
        ("Ask Søren in Łódź", "soren lodz"),
        ("Khách hàng ở Đà Nẵng", "da nang"),
        ("ВОЗВРАТ товара", "возврат"),
        ("Don’t promise dates", "don't"),
        ("返品は無料です", "返品"),
        (r"Use [a-z]+ (50%) in C:\tmp^", r"[a-z]+ (50%) c:\tmp^"),
    ],
)
def test_a_word_is_found_however_it_is_spelt(api, write, body, query):
    write(body)
    write("Something else entirely")
    assert found(api, query) == [body]


@pytest.mark.parametrize("query", ["c.fe", "caf_", "%", "\u0301", "x" * 5000])
def test_no_character_is_a_wildcard(api, write, query):
    write("The café opens at nine")
    assert found(api, query) == []


def test_every_search_box_finds_it_and_the_excerpt_shows_the_place(member, write):
    write("Filler.\n" * 100 + "The café opens at nine")
    member.api.post("rules", {"text": "Always recommend the café."})
    base = f"/p/{member.project.pk}"
    assert "The café opens at nine" in member.client.get(f"{base}/wiki?q=cafe").text
    for path in ("rules", "search"):
        assert "recommend the café" in member.client.get(f"{base}/{path}?q=cafe").text


@pytest.mark.parametrize("query", ["creme", "BRÛLÉE", "🍮"])
def test_words_inside_json_are_found_too(api, query):
    api.post("rules", {"trigger": {"type": "keyword", "phrases": ["Crème brûlée 🍮"]}, "action": "Say hi."})
    rules = ProceduralRule.objects.annotate(as_text=Cast("trigger", TextField()))
    assert rules.filter(every_word(query, json_columns=["as_text"])).count() == 1
