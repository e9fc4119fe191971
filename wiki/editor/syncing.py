"""Carrying an edit of the editor's text over to its fields, and the other way round.

Only what the edit changed is carried, so a choice made in a field meanwhile stands.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from naturali.core.errors import Invalid
from wiki.editor.controls import CHECK_THAT, EXAMPLES, WHEN
from wiki.editor.values import Translator, settings_of
from wiki.engine.review import review_in_words
from wiki.engine.spec import GATING_MODES, SCOPE_FILTERS, Fields, read_rule
from wiki.engine.strict import SpecError
from wiki.kinds.check import TurnCheck
from wiki.kinds.trigger import CallTrigger, MeaningTrigger, ReplyTrigger
from wiki.parsing.reading import Parsed
from wiki.parsing.rules import render_rule
from wiki.parsing.template import read_template

# The template's short lines, and the form's values that each stands for.
_LINES: dict[str, tuple[str, ...]] = {
    name: (name,) for name in ("title", "mode", "priority", "kind", "tier", "status")
}
_LINES["scope"] = (*SCOPE_FILTERS, "is_global")
_GATE, _GATE_HAD_CHECK = "gate", "gate_had_check"


@dataclass(slots=True)
class Sync:
    translator: Translator
    agents: Sequence[tuple[str, str]]
    values: dict[str, Any]
    # What the text has pushed out of the fields. It comes back when the text no longer stands in its way.
    displaced: dict[str, Any]

    def take_text(self, parsed: Parsed, earlier_text: str, earlier_reading: Parsed) -> None:
        earlier = earlier_reading.fields if earlier_text else {}
        # Words that replace the template as a whole have deleted none of its lines in particular.
        is_retyped = _is_template(earlier_text) and not _is_template(self.values["text"])
        had_check = bool(self.values["check_type"])
        self._take_rule(parsed.fields, earlier if earlier_text else None, is_retyped)
        self._take_review(parsed.fields, earlier)
        now = self.translator.flatten(self._readable(parsed.fields))
        for line, names in _LINES.items():
            if line in parsed.fields and parsed.fields[line] != earlier.get(line):
                self._take_line(line, parsed, now, is_new=line not in earlier)
            elif line in earlier and line not in parsed.fields and not is_retyped:
                self.values |= {name: self.displaced.pop(name) for name in names if name in self.displaced}
        self._settle_gate(parsed, had_check)

    def _take_rule(self, said: Fields, said_before: Fields | None, is_retyped: bool) -> None:
        """The trigger, action and check. The first text sets them all, and a later one what it changed."""
        now, before = self._rule_values(said), self._rule_values(said_before or {})
        may_drop_examples = not is_retyped and WHEN.stands_at(now, MeaningTrigger)
        for name, value in now.items():
            if name in EXAMPLES:
                is_taken = value != before[name] and (value or may_drop_examples)
            else:
                is_taken = value != before[name] or said_before is None
            if is_taken:
                self.values[name] = value

    def _take_review(self, said: Fields, said_before: Fields) -> None:
        """Words that come to ask for two people set that under Who decides. No words take it back."""
        review = review_in_words(said.get("action") or "")
        if review and review != review_in_words(said_before.get("action") or ""):
            self.values["review_approvals"] = str(review.approvals)
            self.values["review_role"] = self.values["review_role"] or review.role or ""

    def _rule_values(self, said: Fields) -> dict[str, Any]:
        return self.translator.flatten_kinds(said) | {"action": said.get("action") or ""}

    def _take_line(self, line: str, parsed: Parsed, now: Mapping[str, Any], is_new: bool) -> None:
        if is_new:
            self.displaced |= {name: self.values[name] for name in _LINES[line]}
        if line != "scope" or not has_unread_scope(parsed):
            self.values |= {name: now[name] for name in _LINES[line]}

    def _settle_gate(self, parsed: Parsed, had_check: bool) -> None:
        """A gate that lost its check would stop every call, which nobody asked for. It waits for one."""
        waiting = self.displaced.pop(_GATE, None)
        if self.values["mode"] in GATING_MODES:
            gate = self.values["mode"]
            self.displaced[_GATE_HAD_CHECK] = had_check
        elif self.values["mode"] == "instruct" and waiting:
            gate = waiting
        else:
            return
        if "mode" in parsed.fields:
            return
        lost_check = self.displaced.get(_GATE_HAD_CHECK) and not self.values["check_type"]
        is_withheld = "mode" in read_template(self.values["text"]).values  # by the parser
        if lost_check or is_withheld or not self._has_something_to_stop(gate):
            self.values["mode"] = "instruct"
            self.displaced[_GATE] = gate
        else:
            self.values["mode"] = gate

    def _has_something_to_stop(self, gate: str) -> bool:
        if WHEN.stands_at(self.values, ReplyTrigger) or CHECK_THAT.stands_at(self.values, TurnCheck):
            return gate == "block"
        return WHEN.stands_at(self.values, CallTrigger)

    def template_if_needed(self, parsed: Parsed, *, always: bool) -> str:
        """The template, to replace text that the fields have left behind. Empty if the text still holds."""
        if has_unread_scope(parsed):
            return ""
        try:
            template = _template(self.translator.assemble(self.values))
        except (Invalid, SpecError):
            return ""
        return template if always or not self._text_says(template, parsed) else ""

    def _text_says(self, template: str, parsed: Parsed) -> bool:
        """Whether it says the same. A setting that it does not name is none of its business."""
        chosen = settings_of(self.values)
        said = chosen | {"action": ""} | self._readable(parsed.fields)
        try:
            return all(said[line] == chosen[line] for line in _LINES) and _template(said) == template
        except SpecError:
            return False

    def _readable(self, fields: Fields) -> dict[str, Any]:
        """With an agent's id for its name, and without a scope that was not understood."""
        scope = fields.get("scope")
        if not isinstance(scope, Mapping):
            return {name: value for name, value in fields.items() if name != "scope"}
        if agent := scope.get("agent_id"):
            ids = {name.casefold(): id for id, name in self.agents}
            scope = {**scope, "agent_id": ids.get(agent.casefold(), agent)}
        return {**fields, "scope": scope}


def has_unread_scope(parsed: Parsed) -> bool:
    return isinstance(parsed.fields.get("scope"), str)


def is_prose(text: str) -> bool:
    return bool(text) and not _is_template(text)


def _is_template(text: str) -> bool:
    return bool(read_template(text).values.keys() & {"trigger", "action"})


def _template(fields: Fields) -> str:
    shown = ("trigger", "action", "check", "mode", "priority")
    return render_rule(read_rule({name: fields.get(name) for name in shown}).to_json())
