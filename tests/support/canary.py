"""Looking for a word in all that is stored."""

from pathlib import Path

from django.db import connection


def columns_holding(word):
    """Of every table, search indexes and their shadow tables among them."""
    found = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names(cursor):
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            names = [column[0] for column in cursor.description]
            for row in cursor.fetchall():
                cells = (bytes(cell) if isinstance(cell, memoryview) else cell for cell in row)
                found |= {
                    f"{table}.{n}" for n, cell in zip(names, cells, strict=True) if word in str(cell).lower()
                }
    return found


def files_holding(word):
    if connection.vendor != "sqlite":
        return []
    database = Path(connection.settings_dict["NAME"])
    files = database.parent.glob(f"{database.name}*")
    return [file.name for file in files if word.encode() in file.read_bytes().lower()]
