import pytest

from naturali.core.prepared import prepared
from naturali.projects.models import Project
from tests.support.concurrency import race


@prepared
def named(names, *, but=""):
    projects = Project.objects.filter(name__in=names).order_by("name")
    return projects.exclude(name=but) if but else projects


@pytest.fixture
def shops(transactional_db):
    return [Project.objects.create(name=name) for name in ("a", "b", "%s' --")]


def test_each_call_gets_the_rows_for_its_own_values(shops):
    a, b, odd = shops
    assert [named(["a"]), named(["b"]), named([odd.name]), named([]), named([""])] == [
        [a],
        [b],
        [odd],
        [],
        [],
    ]
    assert [named(["a", "b"], but=name) for name in ("a", "b", "")] == [[b], [a], [a, b]]


def test_rows_are_read_afresh(shops):
    assert named(["c"]) == []
    added = Project.objects.create(name="c")
    assert named(["c"]) == [added]


def test_threads_do_not_see_each_others_values(shops):
    found = race(*(lambda name=name: {named([name])[0].name for _ in range(50)} for name in "ab"))
    assert found == [{"a"}, {"b"}]


def test_a_lookup_that_rewrites_its_text_is_refused(db):
    with pytest.raises(TypeError, match="equality"):
        prepared(lambda part: Project.objects.filter(name__contains=part))("a")
