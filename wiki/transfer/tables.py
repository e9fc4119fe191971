"""Rules as rows, from CSV or from a Markdown table."""

import csv
import io
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from naturali.core.errors import Invalid
from naturali.core.text import shorten
from wiki.transfer.entries import USED, Entry, Skip, as_template, field_named

MAX_LINES = 100_000  # a spreadsheet may write 65,536 rows, however few are filled
_USUAL_SEPARATORS = ",;\t"
_SEPARATORS = f"{_USUAL_SEPARATORS}|"
_HEADER_WITHIN = 30  # rows
# Read as a last line. If it turns up inside a cell, a stray quotation mark has swallowed the rows after it.
_UNCLOSED = "\0"


class Row(NamedTuple):
    lines: range
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def read_csv(text: str) -> Iterator[Entry | Skip]:
    if text.count("\n") > MAX_LINES:
        raise Invalid(f"The file has more than {MAX_LINES:,} lines. Split it.", field="content")
    tables = {separator: _rows(text, separator) for separator in _SEPARATORS}
    rows = max(tables.values(), key=_best_header_rank)
    if (start := _find_header(rows)) is not None:
        for row in rows[:start]:
            yield Skip(row.lines, "Stands above the header row.")
        yield from read_table(rows[start:])
    elif all(_has_one_column(tables[separator]) for separator in _USUAL_SEPARATORS):
        for row in tables[","]:
            yield Entry(row.lines, "".join(row.cells))
    else:
        message = (
            "No header row was found. Name the columns: Trigger and Action, or Rule for whole sentences."
        )
        raise Invalid(message, field="content")


def _has_one_column(rows: Sequence[Row]) -> bool:
    return all(len(row.filled) == 1 for row in rows)


def _rows(text: str, separator: str) -> list[Row]:
    reader = csv.reader(io.StringIO(f"{text}\n{_UNCLOSED}"), delimiter=separator, skipinitialspace=True)
    rows, start = [], 1
    try:
        for cells in reader:
            if cells != [_UNCLOSED] and any(cell.strip(f" \u00a0{_SEPARATORS}") for cell in cells):
                rows.append(Row(range(start, reader.line_num + 1), [cell.strip() for cell in cells]))
            start = reader.line_num + 1
    except csv.Error as error:
        raise Invalid(f"Line {start} is not valid CSV: {error}.", field="content") from None
    return rows


def header_score(cells: Sequence[str]) -> int:
    """How many columns the row names, if they include one that says what to do."""
    names = {field_named(cell[:40]) for cell in cells} - {None}
    if names.isdisjoint({"text", "action"}):
        return 0
    return len(names)


def _header_rank(row: Row) -> float:
    """Of two rows with one score the wider wins, as a title may read "Rules"."""
    if score := header_score(row.cells):
        return score + len(row.filled) / 100
    return 0


def _best_header_rank(rows: Sequence[Row]) -> float:
    return max(map(_header_rank, rows[:_HEADER_WITHIN]), default=0)


def _find_header(rows: Sequence[Row]) -> int | None:
    ranks = [_header_rank(row) for row in rows[:_HEADER_WITHIN]]
    if not any(ranks):
        return None
    return ranks.index(max(ranks))


def read_table(rows: Sequence[Row]) -> Iterator[Entry | Skip]:
    """The rules in rows of which the first is the header."""
    (header_lines, header), *body = rows
    names = _columns(header)
    unused = [shorten(cell, 30) for cell, name in zip(header, names, strict=True) if cell and not name]
    if unused:
        yield Skip(header_lines, f"These columns are not used: {', '.join(unused)}.")
    else:
        yield Skip(header_lines, USED)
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
            values = {name: cell for name, cell in zip(names, cells, strict=False) if name and cell}
            yield _entry(lines, values)


def _columns(header: Sequence[str]) -> list[str | None]:
    """The field that each column fills. Of two for one field, only the first does."""
    fields = [field_named(cell[:40]) for cell in header]
    names: list[str | None] = []
    for name, cell in zip(fields, header, strict=True):
        if cell.lower() == "rule" and "action" in fields:
            name = "title"  # beside an Action column, "Rule" holds the rule's name
        names.append(None if name in names else name)
    return names


def _entry(lines: range, values: dict[str, str]) -> Entry | Skip:
    if not values.keys() & {"action", "text"}:
        return Skip(lines, "Says nothing for the agent to do.")
    return Entry(lines, as_template(values))
