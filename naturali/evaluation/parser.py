"""How often the parser, with no model, finds a guideline's condition and action."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from naturali.evaluation.files import read_rows
from wiki.parsing.rules import parse_rule


@dataclass(frozen=True, slots=True)
class Guideline:
    text: str
    condition: str
    action: str


@dataclass(frozen=True, slots=True)
class Score:
    form: str
    total: int
    misses: list[str]


def score_parser(folder: Path) -> Iterator[Score]:
    """Reads `parlant_guidelines.jsonl`: rows of `condition`, `action` and, for some, `text`."""
    rows = read_rows(folder / "parlant_guidelines.jsonl")
    written = [Guideline(row["text"], row["condition"], row["action"]) for row in rows if row.get("text")]
    yield _score("As written", written)
    for form in ("If {condition}, {action}", "When {condition} then {action}"):
        joined = [Guideline(form.format_map(row), row["condition"], row["action"]) for row in rows]
        yield _score(f'Joined as "{form.format(condition="C", action="A")}"', joined)


def _score(form: str, guidelines: list[Guideline]) -> Score:
    return Score(form, len(guidelines), [each.text for each in guidelines if not _is_split(each)])


def _is_split(guideline: Guideline) -> bool:
    """Both halves must be word for word the source's, but for case and a closing full stop."""
    fields = parse_rule(guideline.text).fields
    found = (fields["trigger"].get("text", ""), fields["action"])
    return list(map(_plain, found)) == [_plain(guideline.condition), _plain(guideline.action)]


def _plain(text: str) -> str:
    return " ".join(text.lower().split()).rstrip(".,")
