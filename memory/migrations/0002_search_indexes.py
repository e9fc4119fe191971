from typing import Any

from django.db import migrations

CREATE = {
    "sqlite": [
        """CREATE VIRTUAL TABLE memory_passage_words USING fts5(
            terms, content='memory_passage', content_rowid='id', tokenize='ascii', detail=none, columnsize=0)""",
        """CREATE TRIGGER memory_passage_added AFTER INSERT ON memory_passage BEGIN
            INSERT INTO memory_passage_words(rowid, terms) VALUES (new.id, new.terms); END""",
        """CREATE TRIGGER memory_passage_removed AFTER DELETE ON memory_passage BEGIN
            INSERT INTO memory_passage_words(memory_passage_words, rowid, terms) VALUES ('delete', old.id, old.terms); END""",
    ],
    "postgresql": [
        # Kept in the row, or an exact scan would fetch each vector from the TOAST table.
        "ALTER TABLE memory_passage ALTER COLUMN vector SET STORAGE MAIN",
        """CREATE INDEX memory_passage_words ON memory_passage
            USING gin (array_to_tsvector(string_to_array(terms, ' '))) WITH (fastupdate = off)""",
        # For the default embedder. Graphs for vectors of other lengths are made when they are first needed.
        """CREATE INDEX memory_passage_graph_384 ON memory_passage
            USING hnsw ((vector::halfvec(384)) halfvec_ip_ops) WHERE vector_dims(vector) = 384""",
    ],
}
DROP = {
    "sqlite": [
        "DROP TRIGGER memory_passage_added",
        "DROP TRIGGER memory_passage_removed",
        "DROP TABLE memory_passage_words",
    ],
    "postgresql": ["DROP INDEX memory_passage_words", "DROP INDEX memory_passage_graph_384"],
}


def create(apps: Any, editor: Any) -> None:
    for statement in CREATE[editor.connection.vendor]:
        editor.execute(statement)


def drop(apps: Any, editor: Any) -> None:
    for statement in DROP[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("memory", "0001_initial")]
    operations = [migrations.RunPython(create, drop)]
