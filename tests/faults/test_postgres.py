"""What operators do that needs a PostgreSQL server of its own."""

import pytest

from tests.server.backups import contents, fill, run, search
from tests.support.server import Installation

pytestmark = [pytest.mark.faults, pytest.mark.xdist_group("others")]


def test_an_installation_moves_to_postgres_and_back(tmp_path, postgres, model):
    first, second, third = (
        Installation(tmp_path / name, **settings)
        for name, settings in [("a", {}), ("b", {"DATABASE_URL": postgres.new_database()}), ("c", {})]
    )
    first.folder.mkdir()
    try:
        store, agent = fill(first.start().bootstrap(), model)
        for source, target in [(first, second), (second, third)]:
            saved, again = source.folder / "saved.zip", source.folder / "again.zip"
            run(source, "backup", saved)
            source.stop()
            run(target, "restore", saved)
            run(target, "backup", again)
            assert contents(again) == contents(saved)
            target.account, target.token = first.account, first.token
            with target.start().client() as http:
                assert search(http, store, "Which pet does she have?") == "Zoë keeps a parrot."
                assert search(http, store, "XK-4471") == "The locker code is XK-4471."
                turn = {"messages": [{"role": "user", "content": "Hello"}]}
                assert http.post(f"agents/{agent}/generate?wait=true", json=turn).status_code == 200
            assert model.received[-1].headers["Authorization"] == "Bearer provider-key"
    finally:
        for installation in (first, second, third):
            installation.stop()


def test_a_database_without_pgvector_says_what_to_do(tmp_path, postgres):
    postgres.execute("CREATE ROLE plain LOGIN")
    postgres.execute("CREATE DATABASE bare OWNER plain")
    installation = Installation(tmp_path, DATABASE_URL=postgres.url("bare", "plain"))
    [line] = installation.command("serve", "--port", str(installation.port)).stderr.splitlines()
    assert "needs pgvector" in line
