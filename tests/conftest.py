"""One cast everywhere: the people of a project, and an outsider who owns another."""

import gc
import inspect
from functools import cached_property, partial

import pytest
from django.db import connection
from django.db.models.signals import post_migrate
from django.test import Client
from django.test.utils import CaptureQueriesContext
from hypothesis import HealthCheck, settings

from naturali.agents.services.agents import create_agent
from naturali.agents.services.providers import create_provider, set_default_provider
from naturali.jobs.outbox import run_due
from naturali.projects.models import Membership, User
from naturali.projects.selectors.projects import user_actor
from naturali.projects.services.keys import create_account_key, create_project_key
from naturali.projects.services.projects import create_project
from tests.support.api import ApiClient
from tests.support.browser import chromium, open_page  # noqa: F401
from tests.support.connect import copy_code, dashboard  # noqa: F401
from tests.support.glewlwyd import glewlwyd  # noqa: F401
from tests.support.http import ScriptedModel, Server
from tests.support.mail import mail, start_mail  # noqa: F401
from tests.support.schema import copy_migrated
from tests.support.server import http, installation  # noqa: F401
from tests.support.single_sign_on import sso  # noqa: F401
from tests.support.turns import Play
from tests.support.world import world  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")
# Nothing reads Django's permissions, which would be made again after each test that commits.
post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")


class Person:
    def __init__(self, user, project):
        self.user = user
        self.project = project
        self.actor = user_actor(user, project.id)

    @cached_property
    def api(self):
        return ApiClient(create_account_key(user=self.user, name="Tests")[1], self.project.id)

    @cached_property
    def client(self):
        """Django's test client, signed in."""
        client = Client()
        client.force_login(self.user)
        return client


def _user(name, **flags):
    return User.objects.create(email=f"{name}@example.com", name=name.capitalize(), password="!", **flags)


def _founder(name, project_name):
    user = _user(name)
    return Person(user, create_project(user=user, fields={"name": project_name}))


def _member(role):
    @pytest.fixture(name=role)
    def person(project):
        return Person(Membership.objects.create(project=project, user=_user(role), role=role).user, project)

    return person


admin, member, reviewer, viewer = map(_member, ["admin", "member", "reviewer", "viewer"])


@pytest.fixture
def owner(db):
    return _founder("owner", "Shop")


@pytest.fixture
def outsider(db):
    return _founder("outsider", "Elsewhere")


@pytest.fixture
def superadmin(project):
    return Person(_user("superadmin", is_superadmin=True), project)


@pytest.fixture
def project(owner):
    return owner.project


@pytest.fixture
def actor(owner):
    return owner.actor


@pytest.fixture
def api(owner):
    return owner.api


@pytest.fixture
def agent_api(actor):
    """The API, with a project key of the role `agent`."""
    return ApiClient(create_project_key(actor=actor, name="Agent", role="agent")[1], actor.project_id)


@pytest.fixture
def model():
    server = ScriptedModel()
    yield server
    server.close()


@pytest.fixture
def endpoint():
    """A loopback HTTP server, for tools and webhooks."""
    server = Server()
    yield server
    server.close()


@pytest.fixture
def provider(actor, model):
    fields = {"name": "Scripted", "provider": "custom", "default_model": "scripted", "base_url": model.url}
    return create_provider(actor=actor, fields=fields)


@pytest.fixture
def default_provider(actor, provider):
    set_default_provider(actor=actor, provider_id=provider.id)
    return provider


@pytest.fixture
def agent(actor):
    """An external agent."""
    return create_agent(actor=actor, fields={"name": "Support"})


@pytest.fixture
def hosted_agent(actor, provider):
    fields = {
        "name": "Hosted",
        "instructions": "You help customers of a shop.",
        "ai_provider_id": provider.id,
    }
    return create_agent(actor=actor, fields=fields)


@pytest.fixture
def play(actor, agent):
    """`play("I want a refund").call("issue_refund", {...})`: see `Play`."""
    return partial(Play, actor, agent)


@pytest.fixture
def run_jobs(db):
    """Work off the outbox. A job that raises fails the test: `run_due` itself returns such entries."""

    def run_jobs():
        assert [(entry.name, entry.error) for entry in run_due()] == []

    return run_jobs


@pytest.fixture
def count_queries(db):
    """`count_queries(person, url)`: the queries that a page takes, once any cache is warm."""

    def count_queries(person, url):
        person.client.get(url)
        with CaptureQueriesContext(connection) as queries:
            assert person.client.get(url).status_code == 200
        return len(queries)

    return count_queries


@pytest.fixture(scope="session")
def django_db_keepdb(django_db_modify_db_settings):
    """On SQLite, begin with a copy of a migrated database."""
    if connection.vendor != "sqlite":
        return False
    copy_migrated(connection.settings_dict["TEST"]["NAME"])
    return True


def pytest_collection_finish():
    gc.freeze()  # or a sixth of the time goes to looking for garbage among modules and tests


def pytest_addoption(parser):
    parser.addoption(
        "--only-database", action="store_true", help="Leave out tests that DATABASE_URL cannot affect."
    )


def pytest_collection_modifyitems(config, items):
    """The others are pure, or run a server of their own, which is on SQLite whatever DATABASE_URL says."""
    if config.getoption("--only-database"):
        items[:] = filter(_uses_the_database, items)


def _uses_the_database(item):
    fixtures = {"db", "transactional_db", "live_server", "django_db_setup"}
    asks_later = "request" in inspect.signature(item.function).parameters  # for a fixture by its name
    return item.get_closest_marker("django_db") or asks_later or fixtures.intersection(item.fixturenames)
