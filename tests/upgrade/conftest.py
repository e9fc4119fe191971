from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.faults.services import Postgres
from tests.server.backups import run
from tests.support.http import ScriptedModel, Server
from tests.support.server import ROOT, eventually
from tests.upgrade.releases import RELEASES, check_out, installation_of, query, review_signals_now
from tests.upgrade.snapshots import count_rows, read_api
from tests.upgrade.story import Desk, play_story

WAITING_JOBS = "SELECT name FROM jobs_outboxentry WHERE args <> '[]'"  # the schedule's own have no arguments


@pytest.fixture(scope="session", params=RELEASES)
def released_code(request, tmp_path_factory):
    return check_out(request.param, tmp_path_factory.mktemp("release"))


@pytest.fixture(
    scope="session",
    params=[pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in ("sqlite", "postgres")],
)
def new_database(request):
    """Makes an empty database, and returns its `DATABASE_URL`."""
    if request.param == "sqlite":
        yield lambda: ""
    else:
        with closing(Postgres()) as server:
            yield server.new_database


@pytest.fixture(scope="session")
def before(released_code, new_database, tmp_path_factory):
    """What the release made, and said about it, before it was stopped."""
    old = installation_of(released_code, tmp_path_factory.mktemp("old"), new_database())
    with closing(ScriptedModel()) as model, closing(Server()) as fleet:
        model.otherwise = "It is open now."
        try:
            old.start("--demo").bootstrap(email="demo@example.com")
            with old.client() as http:
                made = play_story(http, model, fleet)
                eventually(lambda: not query(old, WAITING_JOBS))
                review_signals_now(old)
                eventually(lambda: not query(old, WAITING_JOBS))
                rules, memories = (http.get(path).text for path in _exports(made))
            api = read_api(old)
        finally:
            old.stop()
        run(old, "backup", old.folder / "before.zip")
        saved = {"api": api, "rows": count_rows(old), "rules_file": rules, "memories_file": memories}
        yield SimpleNamespace(installation=old, made=made, model=model, fleet=fleet, **saved)


def _exports(made):
    return ["rules/export", f"memory-stores/{made.store}/export"]


@pytest.fixture(scope="module", params=["upgraded", "restored"])
def after(request, before, new_database, tmp_path_factory):
    """Today's code, on the release's own data or on its backup. It is read before any test changes it."""
    old = before.installation
    if request.param == "upgraded":
        new = installation_of(ROOT, old.folder, old.env["DATABASE_URL"])
    else:
        new = installation_of(ROOT, tmp_path_factory.mktemp("restored"), new_database())
        assert "Calls that were waiting then" in run(new, "restore", old.folder / "before.zip")
    new.port, new.url, new.account, new.token = old.port, old.url, old.account, old.token
    before.fleet.received.clear()
    try:
        new.start("--demo")
        eventually(lambda: not query(new, WAITING_JOBS))  # a migration may leave work for the worker
        yield SimpleNamespace(installation=new, rows=count_rows(new), api=read_api(new))
    finally:
        new.stop()


@pytest.fixture
def made(before):
    return before.made


@pytest.fixture
def desk(after, made):
    with after.installation.client() as http:
        yield Desk(http, made.agent)
