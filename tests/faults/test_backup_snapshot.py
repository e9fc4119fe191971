from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from naturali.projects.models import User
from naturali.server.backup import writing


@pytest.mark.faults
@pytest.mark.xdist_group("others")
@pytest.mark.django_db(transaction=True)
def test_a_write_during_a_backup_neither_waits_nor_gets_in(owner, tmp_path, monkeypatch):
    write_table = writing._write_table

    def sign_up(name):
        User.objects.create(email=f"{name}@example.com", password="!")
        connection.close()

    def write_table_on_a_busy_server(archive, table):
        count = write_table(archive, table)
        with ThreadPoolExecutor() as elsewhere:
            elsewhere.submit(sign_up, table._meta.db_table).result()
        return count

    monkeypatch.setattr(writing, "_write_table", write_table_on_a_busy_server)
    rows = writing.write_backup(tmp_path / "busy.zip").rows
    assert rows[User._meta.db_table] == 1
    assert User.objects.count() == 1 + len(rows)
