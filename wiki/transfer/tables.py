"""Rules as rows, from CSV or from a Markdown table."""

import csv
import io
from collections.abc import Iterator, Sequence

from naturali.core.errors import Invalid
from naturali.core.text import shorten
from wiki.transfer.entries import USED, Entry, Skip, as_template, field_named

Row = tuple[range, list[str]]
_SEPARATORS = ",;\t|"
# Read as a last line. If it turns up inside a cell, a stray quotation mark has swallowed the rows after it.
_UNCLOSED = "\0"


def read_csv(text: str) -> Iterator[Entry | Skip]:
    tables = [_rows(text, separator) for separator in _SEPARATORS]
    rows = max(tables, key=lambda rows: _header(rows)[1])
    start, score = _header(rows)
    if score:
        yield from (Skip(lines, "Stands above the header row.") for lines, _ in rows[:start])
        yield from read_table(rows[start:])
    elif all(len([cell for cell in cells if cell]) == 1 for rows in tables[:3] for _, cells in rows):
        yield from (Entry(lines, "".join(cells)) for lines, cells in tables[0])
    else:
        message = (
            "No header row was found. Name the columns: Trigger and Action, or Rule for whole sentences."
        )
        raise Invalid(message, field="content")


def _rows(text: str, separator: str) -> list[Row]:
    reader = csv.reader(io.StringIO(f"{text}\n{_UNCLOSED}"), delimiter=separator, skipinitialspace=True)
    rows, start = [], 1
    try:
        for cells in reader:
            if cells != [_UNCLOSED] and any(cell.strip(f" \u00a0{_SEPARATORS}") for cell in cells):
                rows.append((range(start, reader.line_num + 1), [cell.strip() for cell in cells]))
            start = reader.line_num + 1
    except csv.Error as error:
        raise Invalid(f"Line {start} is not valid CSV: {error}.", field="content") from None
    return rows


def header_score(cells: Sequence[str]) -> int:
    """How many columns the row names, if they include one that says what to do."""
    names = {field_named(cell[:40]) for cell in cells} - {None}
    return len(names) if names & {"text", "action"} else 0


def _header(rows: Sequence[Row]) -> tuple[int, float]:
    """The position of the best header, and its score. The wider wins, as a title may read "Rules"."""
    scores = [
        header_score(cells) and header_score(cells) + len(list(filter(None, cells))) / 100
        for _, cells in rows[:30]
    ]
    return (scores.index(max(scores)), max(scores)) if scores else (0, 0)


def read_table(rows: Sequence[Row]) -> Iterator[Entry | Skip]:
    """The rules in rows of which the first is the header."""
    (header_lines, header), *body = rows
    names = _columns(header)
    unused = [shorten(cell, 30) for cell, name in zip(header, names, strict=True) if cell and not name]
    yield Skip(header_lines, f"These columns are not used: {', '.join(unused)}." if unused else USED)
    for lines, cells in body:
        if any(cell.endswith(_UNCLOSED) for cell in cells):
            raise Invalid(f"Line {lines.start} opens a quotation mark that never closes.", field="content")
        if cells == header:
            yield Skip(lines, "Repeats the header row.")
        elif names == ["text"]:
            yield Entry(lines, ", ".join(filter(None, cells)))  # a lone column, its commas unquoted
        elif any(cells[len(header) :]):
            yield Skip(
                lines, "Has more cells than the header. Put quotes around text that holds the separator."
            )
        else:
            yield _entry(
                lines, {name: cell for name, cell in zip(names, cells, strict=False) if name and cell}
            )


def _columns(header: Sequence[str]) -> list[str | None]:
    names = [field_named(cell[:40]) for cell in header]
    if "action" in names:  # beside an Action column, "Rule" holds the rule's name
        names = [
            "title" if name == "text" and cell.lower() == "rule" else name
            for name, cell in zip(names, header, strict=True)
        ]
    return [None if name in names[:index] else name for index, name in enumerate(names)]


def _entry(lines: range, values: dict[str, str]) -> Entry | Skip:
    if not values.keys() & {"action", "text"}:
        return Skip(lines, "Says nothing for the agent to do.")
    return Entry(lines, as_template(values))
