import json
import shutil
import stat
from contextlib import closing
from zipfile import ZipFile

import pytest
from django.apps import apps

from tests.server.backups import contents, fill, run
from tests.support.http import ScriptedModel
from tests.support.server import Installation


@pytest.fixture(scope="module")
def backup(installation, tmp_path_factory):
    """Taken while the server runs."""
    path = tmp_path_factory.mktemp("backup") / "naturali.zip"
    with closing(ScriptedModel()) as model:
        fill(installation, model)
    assert "keep it private" in run(installation, "backup", path)
    return path


def refusal(installation, *arguments, **env):
    done = installation.command(*map(str, arguments), **env)
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    return line


def test_a_backup_is_private_and_holds_every_table_of_ours(backup):
    ours = [m for m in apps.get_models(include_auto_created=True) if not m.__module__.startswith("django.")]
    assert contents(backup).keys() == {f"tables/{model._meta.db_table}.ndjson" for model in ours}
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600


def test_a_restore_gives_back_every_row_and_the_key_and_only_once(backup, installation, tmp_path):
    target = Installation(tmp_path)
    run(target, "restore", backup)
    assert "already holds data" in refusal(target, "restore", backup)
    run(target, "backup", tmp_path / "again.zip")
    assert contents(tmp_path / "again.zip") == contents(backup)
    assert (tmp_path / "data/secret_key").read_text() == (installation.folder / "data/secret_key").read_text()


def test_the_key_is_in_a_private_file_of_its_own(backup, installation):
    key, key_file = (installation.folder / "data/secret_key").read_bytes(), backup.with_suffix(".zip.key")
    assert (key_file.read_bytes(), stat.S_IMODE(key_file.stat().st_mode)) == (key, 0o600)
    with ZipFile(backup) as archive:
        assert [name for name in archive.namelist() if key in archive.read(name)] == []


def test_a_backup_without_its_key_asks_for_it(backup, tmp_path):
    target, alone = Installation(tmp_path), shutil.copy(backup, tmp_path)
    assert "--key-file" in refusal(target, "restore", alone)
    (tmp_path / "wrong.key").write_text("some other key")
    assert "It is not in" in refusal(target, "restore", alone, "--key-file", tmp_path / "wrong.key")
    run(target, "restore", alone, "--key-file", f"{backup}.key")
    assert (tmp_path / "data/secret_key").read_text() == backup.with_suffix(".zip.key").read_text()


def test_a_backup_never_overwrites_another_key(installation, tmp_path):
    (tmp_path / "old.zip.key").write_text("some other key")
    assert "holds another key" in refusal(installation, "backup", tmp_path / "old.zip")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["some other key"]


def test_a_restore_under_another_key_is_refused(backup, tmp_path):
    assert "another key" in refusal(Installation(tmp_path), "restore", backup, NATURALI_SECRET_KEY="other")


def test_a_backup_from_a_newer_version_is_refused(backup, tmp_path):
    with ZipFile(backup) as old, ZipFile(tmp_path / "new.zip", "w") as new:
        manifest = json.loads(old.read("manifest.json"))
        manifest["migrations"].append(["wiki", "9999_later"])
        new.writestr("manifest.json", json.dumps(manifest))
    assert "A newer Naturali" in refusal(Installation(tmp_path), "restore", tmp_path / "new.zip")


def test_half_a_backup_is_called_damaged(backup, tmp_path):
    (tmp_path / "half.zip").write_bytes(backup.read_bytes()[: backup.stat().st_size // 2])
    assert "is damaged" in refusal(Installation(tmp_path), "restore", tmp_path / "half.zip")
