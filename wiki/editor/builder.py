"""Conditions as rows of field, comparison and value, so that nobody has to write CEL."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from naturali.core.errors import Invalid
from wiki.engine.conditions import terms
from wiki.engine.conditions.plain import read_plain
from wiki.engine.conditions.terms import Apply, Comparison, Literal, Term, literal
from wiki.parsing.amounts import plain_amount
from wiki.parsing.phrases import Unreadable, read_phrase, write_phrase
from wiki.parsing.relations import RELATIONS, Relation, is_list, relation_in

_OFFERED = {
    "Any value": ["==", "!=", "in", "not in", "filled", "not filled"],
    "Named lists": [terms.IN_LIST, f"not {terms.IN_LIST}"],
    "Numbers": [">", ">=", "<", "<="],
    "Text": [*terms.TEXT_METHODS, *(f"not {method}" for method in terms.TEXT_METHODS)],
    "Lists": ["allAmong", "not allAmong", "includes", "not includes", "includesAny", "not includesAny"],
    "Letter by letter": ["exactly ==", "exactly !=", "exactly in"],
}
_TEXT_SUBJECTS = {"message", "tenant", "end_user", "tool", "assistant_text"}
_TEXT = r'"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_ITEM = re.compile(rf"\s*{_TEXT}\s*(?=,|$)|[^,]+")


@dataclass(frozen=True, slots=True)
class Row:
    field: str = ""
    operator: str = "=="  # a key of `RELATIONS`
    value: str = ""
    value_is_field: bool = False  # else it is taken as it stands, whatever it looks like

    @property
    def menu(self) -> dict[str, dict[str, str]]:
        """The comparisons in groups. A rare one is there only while the row has it."""
        groups = dict(_OFFERED)
        if self.operator in RELATIONS and not any(self.operator in keys for keys in groups.values()):
            groups["Other"] = [self.operator]
        return {group: {key: RELATIONS[key].words for key in keys} for group, keys in groups.items()}


@dataclass(frozen=True, slots=True)
class Condition:
    rows: Sequence[Row] = ()
    joiner: str = terms.AND
    cel: str = ""  # what rows cannot say; it must hold as well


@dataclass(frozen=True, slots=True)
class Builder:
    root: str  # whose field a bare name is: "args" or "result"
    text_paths: Collection[str] = ()  # compared as text even if the value is all digits

    def write(self, condition: Condition) -> str | None:
        """Raises `Invalid` for a row that is unfinished, or not understood."""
        comparisons = [self._comparison(row) for row in condition.rows if row.field or row.value]
        built = terms.join(comparisons, terms.OR if condition.joiner == terms.OR else terms.AND)
        if built and condition.cel:
            return f"({built}) && ({condition.cel})"
        return built or condition.cel or None

    def read(self, source: str | None) -> Condition:
        """Rows if the condition is plain and has one kind of joiner, else the CEL as it is."""
        if not source:
            return Condition([])
        chain = read_plain(source)
        if chain is None or len(set(chain.joiners)) > 1:
            return Condition(cel=source)
        try:
            rows = [self._row(comparison) for comparison in chain.comparisons]
        except Unreadable:
            return Condition(cel=source)
        return Condition(rows, next(iter(chain.joiners), terms.AND))

    def _comparison(self, row: Row) -> Comparison:
        relation = RELATIONS.get(row.operator)
        if not (relation and row.field and (row.value or relation.sign == terms.FILLED)):
            raise Invalid(
                f"Finish the condition on “{row.field or row.value}”: it needs a field and a value."
            )
        left = self._term(row.field)
        if isinstance(left, Literal) and relation.sign not in terms.LIST_TESTS:
            raise Invalid(f"A condition starts with a field, and {row.field} is a value.")
        if relation.sign == terms.FILLED:
            return relation.between(left, None)
        if relation.sign == terms.IN_LIST:
            return relation.between(left, _title(row.value))
        right = self._term(row.value) if row.value_is_field else self._value(row.value, left, relation)
        return relation.between(left, right)

    def _term(self, phrase: str) -> Term:
        if (term := read_phrase(phrase, self.root)) is None:
            raise Invalid(
                f"“{phrase}” was not understood as a field. Choose one from the list, or write it like "
                "“amount”, “the account's balance” or “the number of items”."
            )
        return term

    def _value(self, typed: str, left: Term, relation: Relation) -> Literal:
        as_text = self._is_text(left, relation)
        bracketed = read_phrase(typed, self.root) if typed.startswith("[") else None
        if isinstance(bracketed, Literal):
            return bracketed
        if not relation.takes_list:
            return _scalar(typed, as_text)
        items = [_scalar(item.strip(), as_text).cel for item in _ITEM.findall(typed) if item.strip()]
        return Literal(f"[{', '.join(items)}]")

    def _is_text(self, left: Term, relation: Relation) -> bool:
        if relation.sign not in ("==", "!=", "in"):
            return relation.sign in terms.TEXT_METHODS
        gives_text = isinstance(left, Apply) and left.function in ("kind", "trim")
        return gives_text or left.cel in self.text_paths or left.cel in _TEXT_SUBJECTS

    def _row(self, comparison: Comparison) -> Row:
        """Its value in the simplest spelling that is read back as the same."""
        left, right, key = comparison.left, comparison.right, relation_in(comparison)
        row = Row(write_phrase(left, self.root), key)
        if right is None:
            return row
        if comparison.sign == terms.IN_LIST and isinstance(right, Literal):
            return replace(row, value=right.value if _title(right.value) == right else right.cel)
        for shown in _spellings(right) if isinstance(right, Literal) else ():
            if _survives_an_input(shown) and self._value(shown, left, RELATIONS[key]) == right:
                return replace(row, value=shown)
        return replace(row, value=write_phrase(right, self.root), value_is_field=True)


def _title(typed: str) -> Literal:
    return literal(json.loads(typed, strict=False) if re.fullmatch(_TEXT, typed) else typed.strip("“”"))


def _scalar(typed: str, as_text: bool) -> Literal:
    if re.fullmatch(_TEXT, typed):
        return literal(json.loads(typed, strict=False))
    if not as_text and (amount := plain_amount(typed)):
        return Literal(amount)
    if typed == "null" or (not as_text and typed.lower() in ("true", "false")):
        return Literal(typed.lower())
    return literal(typed.removeprefix("“").removesuffix("”"))


def _spellings(value: Literal) -> list[str]:
    if not is_list(value):
        return [value.value if value.cel.startswith('"') else value.cel, value.cel]
    items = value.cel[1:-1]
    return [re.sub(_TEXT, lambda text: json.loads(text[0]), items), items, value.cel]


def _survives_an_input(text: str) -> bool:
    return bool(text) and text == text.strip() and not re.search(r"[\x00-\x1f]", text)
