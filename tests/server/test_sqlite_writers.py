import pytest
from django.db import OperationalError, connection, transaction

from naturali.projects.models import Project
from tests.support.concurrency import race

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL has many writers"),
]


def rename(name):
    with transaction.atomic():
        return Project.objects.update(name=name)


def fail():
    with pytest.raises(ValueError), transaction.atomic():
        raise ValueError


def lose_the_connection():
    with transaction.atomic():
        connection.close()


@pytest.mark.parametrize("ending", [fail, lose_the_connection])
def test_however_a_transaction_ends_the_next_has_its_turn(project, ending, monkeypatch):
    monkeypatch.setitem(connection.settings_dict["OPTIONS"], "timeout", 5)
    ending()
    assert race(lambda: rename("One"), lambda: rename("Two")) == [1, 1]


def test_a_writer_that_waits_too_long_is_refused_and_can_try_again(project, monkeypatch):
    monkeypatch.setitem(connection.settings_dict["OPTIONS"], "timeout", 0.05)
    with transaction.atomic(), pytest.raises(OperationalError, match="locked"):
        race(lambda: rename("Two"))
    assert race(lambda: rename("Two")) == [1]
