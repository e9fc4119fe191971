from typing import Any

from django.db import migrations


def enable_pgvector(apps: Any, editor: Any) -> None:
    if editor.connection.vendor == "postgresql":
        editor.execute("CREATE EXTENSION IF NOT EXISTS vector")


class Migration(migrations.Migration):
    operations = [migrations.RunPython(enable_pgvector, migrations.RunPython.noop)]
