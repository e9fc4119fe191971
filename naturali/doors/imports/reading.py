"""From a file of conversations to rows for the import. No Django here: the command line uses it too."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

from naturali.core.text import composed
from naturali.doors.imports.layouts import adk_evals, smolagents
from naturali.doors.imports.layouts.batches import join_batches
from naturali.doors.imports.layouts.chaining import chain_records
from naturali.doors.imports.layouts.documents import Item, read_items
from naturali.doors.imports.layouts.langsmith import fold_runs, is_run
from naturali.doors.imports.layouts.message_lines import gather_messages
from naturali.doors.imports.layouts.records import Record, is_record, read_record
from naturali.doors.spans.files import holds_spans, read_span_rows
from naturali.turns.shapes.dispatching import message_fields
from naturali.turns.shapes.times import read_time

MAX_BATCH = 100
_MOST_PROBLEMS = 5  # told for one line
_NO_CONVERSATION = 'This is not a conversation: it needs a list of "messages".'


@dataclass(frozen=True)
class Row:
    line: int
    conversation: dict[str, Any] | None = None  # in the import's shape
    problem: str = ""  # beside a conversation, the part of it that was not understood
    format: str = ""  # its name for people


def read_conversations(text: str) -> list[Row]:
    """JSON Lines or one JSON document. A row that cannot be read is reported, and reading goes on after it.

    Raises `Invalid` for a file that holds too much.
    """
    items = read_items(text, _is_row)
    rows = [Row(item.line, problem=item.problem) for item in items if item.problem]
    readable = [item for item in items if not item.problem]
    traces = [(item.line, item.value) for item in readable if holds_spans(item.value)]
    rows += [Row(*row) for row in read_span_rows(traces)]
    rows += _read_logs([item for item in readable if not holds_spans(item.value)])
    return sorted(map(_with_plain_accents, rows), key=lambda row: row.line)


def _with_plain_accents(row: Row) -> Row:
    """Some editors and databases part an accent from its letter, which would make a name somebody else's."""
    if not row.conversation:
        return row
    names = {key: row.conversation.get(key) for key in ("end_user", "tenant")}
    names = {key: composed(name) for key, name in names.items() if isinstance(name, str)}
    return replace(row, conversation=row.conversation | names)


def _is_row(value: Any) -> bool:
    try:
        value = _with_messages(value)
        return holds_spans(value) or is_run(value) or is_record(value) or message_fields(value) is not None
    except RecursionError:
        return True  # and is refused as such


def _with_messages(value: Any) -> Any:
    """Some frameworks keep a conversation as something other than messages."""
    return smolagents.as_conversation(value) or adk_evals.as_conversation(value) or value


def _read_logs(items: list[Item]) -> list[Row]:
    records, messages, unread = [], [], []
    items = [replace(item, value=_with_messages(item.value)) for item in items]
    for item in join_batches(fold_runs(items)):
        if is_record(item.value):
            records.append(read_record(item))
        elif message_fields(item.value) is not None:
            messages.append(item)
        else:
            unread.append((item.line, _NO_CONVERSATION))
    gathered, strays = gather_messages(messages)
    rows = [Row(line, problem=problem) for line, problem in (*unread, *strays)]
    return rows + [row for record in (*chain_records(records), *gathered) for row in _rows_of(record)]


def _rows_of(record: Record) -> list[Row]:
    """Its own, and one for each of its other lines that has a problem."""
    problems: dict[int, list[str]] = defaultdict(list)
    for line, problem in record.problems:
        problems[line].append(problem)
    rows = []
    if record.messages or not problems:
        own = _told(problems.pop(record.line, []))
        rows.append(Row(record.line, _conversation(record), own, record.format))
    return rows + [Row(line, problem=_told(each)) for line, each in problems.items()]


def _told(problems: list[str]) -> str:
    told = problems[:_MOST_PROBLEMS]
    if untold := len(problems) - len(told):
        told.append(f"And {untold:,} more.")
    return " ".join(told)


def _conversation(record: Record) -> dict[str, Any]:
    """A time that cannot be read is left for the import to refuse: it could not be put right later."""
    labels = record.labels
    names = [labels.session, record.id] if record.is_call else [record.id, labels.session]
    name = next((name for name in names if name is not None), None)
    own_id = record.digest if name is None else name
    had_other_ids = any(each != str(own_id).strip() for each in record.row_ids)
    first_message = next(iter(record.messages), {})
    fields = {
        "id": own_id,
        "id_is_made_up": True if name is None else None,
        "former_ids": list(dict.fromkeys(record.row_ids)) if had_other_ids else None,
        "messages": record.messages,
        "tools": record.tools or None,
        "end_user": labels.end_user,
        "tenant": labels.tenant,
        "created_at": read_time(labels.time) or labels.time or first_message.get("created_at"),
    }
    return {name: value for name, value in fields.items() if value is not None}
