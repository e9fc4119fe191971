from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict

from naturali.agents.models import Agent
from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.core.errors import Invalid
from naturali.core.text import clean_text
from naturali.web.forms import named_choices
from wiki.editor.fields import RuleFields, agent_choices, posted_links
from wiki.editor.values import Translator, settings_of, split_names
from wiki.engine.spec import GATING_MODES, RuleSpec, SpecError, read_rule
from wiki.models import ProceduralRule, Space
from wiki.parsing import Parsed, parse_rule, render_rule
from wiki.parsing.template import read_template
from wiki.selectors import access_rule, project_tools
from wiki.services.drafts import MAX_TEXT_LENGTH, default_title, prepare_rule

_MISSING = {
    "action": "Say what the agent should do, under Then.",
    "trigger.type": "Choose when the rule applies.",
    "trigger.text": "Describe the situation, under When.",
    "trigger.phrases": "Give a word or phrase to look for, under When.",
    "trigger.tools": "Name the tool, under When.",
    "trigger.name": "Name the event, under When.",
    "check.tools": "Name the tool that the check looks for.",
    "check.phrases": "Give the words that the check looks for.",
    "check.count": "Say how many times the tool may be called.",
    "check.cel": "Add the condition that the call must meet.",
}
_PLAIN_NAMES = {
    "trigger.when": "The condition under When",
    "trigger.text": "The situation",
    "check.cel": "The check's condition",
    "check.result": "The condition on the result",
    "check.count": "The number of times",
    "check.period": "The period",
    "action": "The action",
    "title": "The title",
}


class RuleForm(RuleFields):
    """The editor. Once it is valid, `rule_fields` is what the rule services take, and `spec` the rule itself.

    `rule` fills it with the API's fields (or `text`), `editing` with a stored rule. `call_id` names a
    rejected tool call for the preview to try. `parsed` stands in for the parser's reading of the text.
    """

    rule_fields: dict[str, Any]
    spec: RuleSpec

    def __init__(
        self,
        actor: Actor,
        data: QueryDict | None = None,
        *,
        rule: Mapping[str, Any] | None = None,
        editing: ProceduralRule | None = None,
        call_id: object = "",
        parsed: Parsed | None = None,
    ) -> None:
        super().__init__()
        self.actor = actor
        self.translator = Translator(project_tools(actor.project_id))
        self.agents = named_choices(visible(Agent, actor))
        self.values = self._posted(data) if data else self._opened(rule or {}, editing, call_id)
        self.parsed = parsed or parse_rule(self.values["text"][:MAX_TEXT_LENGTH], self.translator.tools)
        self.text_is_newer = bool(parsed) or self.values["text"] != self.values["synced_text"]
        if self.text_is_newer and self.values["text"]:
            self.values |= self.translator.flatten(self._fields_from_text())
        self.text_is_rewritten = (bool(parsed) or not self.text_is_newer) and self._rewrite_text(bool(parsed))
        self.values["synced_text"] = self.values["text"]
        self.links_shown = posted_links(data) if data else {}
        # Without JavaScript, the search for a rule to link sends the form, which must not save it.
        self.is_bound = bool(data and "find_links" not in data)
        self.data = self.initial = self.values
        self._offer_choices()

    @cached_property
    def current(self) -> ProceduralRule | None:
        return access_rule(self.actor, self.values["rule_id"]) if self.values["rule_id"] else None

    @property
    def is_blank(self) -> bool:
        return not any(self.values[name] for name in ("text", "action", "topic", "phrases", "tools"))

    @property
    def argument_names(self) -> list[str]:
        return list(self.translator.arguments(split_names(self.values["tools"])))

    def read_spec(self) -> RuleSpec:
        """Raises `Invalid`, in the editor's words."""
        if isinstance(self.parsed.fields.get("scope"), str):
            raise Invalid("The Scope line was not understood. Mend it, or remove it and use Applies to.")
        try:
            spec = prepare_rule(self.actor, self.translator.assemble(self.values), self.current)
        except Invalid as error:
            raise Invalid(_in_plain_words(error)) from None
        return replace(spec, id=self.current.id, source=self.current.source) if self.current else spec

    def clean(self) -> dict[str, Any]:
        try:
            self.spec = self.read_spec()
        except Invalid as error:
            raise forms.ValidationError(error.message) from None
        kept = {name: self.values[name] for name in ("space_id", "status", "expected_version")}
        self.rule_fields = self.spec.to_json() | {name: value for name, value in kept.items() if value}
        return self.cleaned_data

    def _posted(self, data: QueryDict) -> dict[str, Any]:
        values = {}
        for name, field in self.fields.items():
            value = field.widget.value_from_datadict(data, {}, name)
            is_text = value is None or isinstance(value, str)
            values[name] = clean_text(value or "").replace("\r\n", "\n").strip() if is_text else value
        version = values["expected_version"]
        return values | {"expected_version": int(version) if version.isdecimal() else None}

    def _opened(
        self, rule: Mapping[str, Any], editing: ProceduralRule | None, call_id: object
    ) -> dict[str, Any]:
        values: dict[str, Any] = dict.fromkeys(self.fields, "")
        if editing:
            rule = {**editing.definition, "space_id": editing.space_id, "status": editing.status, **rule}
            values |= {"rule_id": editing.id, "expected_version": editing.version}
        values |= self.translator.flatten(rule) | {"text": rule.get("text", ""), "call_id": call_id}
        return values | ({"title": ""} if values["title"] == default_title(values["action"]) else {})

    def _fields_from_text(self) -> dict[str, Any]:
        """The text says when, what and how it is checked. Other settings stay unless it names them."""
        said = {
            name: value
            for name, value in self.parsed.fields.items()
            if not isinstance(value, str) or name != "scope"
        }
        fields: dict[str, Any] = settings_of(self.values) | {"action": ""} | said
        if "mode" not in said and fields["mode"] in GATING_MODES and self._gate_is_in_doubt(said):
            fields["mode"] = "instruct"
        if agent := fields["scope"].get("agent_id"):
            ids = {name.casefold(): id for id, name in self.agents}
            fields["scope"] = fields["scope"] | {"agent_id": ids.get(agent.casefold(), agent)}
        return fields

    def _gate_is_in_doubt(self, said: Mapping[str, Any]) -> bool:
        """A gate that lost its check would stop every call, which nobody asked for."""
        lost_check = self.values["check_type"] and not said.get("check")
        withheld = "mode" in read_template(self.values["text"]).values
        return bool(lost_check or withheld or said.get("trigger", {}).get("type") != "tool")

    def _rewrite_text(self, always: bool) -> bool:
        """Put the template in place of text that the fields have left behind. Text that still holds stays."""
        body = ""
        with suppress(Invalid, SpecError):
            body = _template(self.translator.assemble(self.values))
        with suppress(Invalid, SpecError):
            said, chosen = self._fields_from_text(), settings_of(self.values)
            agrees = all(said[name] == chosen[name] for name in ("scope", "title", "kind", "tier", "status"))
            if agrees and not always and body == _template(said):
                return False
        if body and not isinstance(self.parsed.fields.get("scope"), str):
            self.values["text"] = body
            self.parsed = self.parsed if always else parse_rule(body, self.translator.tools)
        return bool(body)

    def _offer_choices(self) -> None:
        self.offer("agent_id", agent_choices(self.agents, self.values["agent_id"]))
        default = [] if self.values["space_id"] else [("", "The project's rules")]
        self.offer("space_id", [*default, *named_choices(visible(Space, self.actor))])


def _template(fields: Mapping[str, Any]) -> str:
    shown = ("trigger", "action", "check", "mode", "priority")
    return render_rule(read_rule({name: fields.get(name) for name in shown}).to_json())


def _in_plain_words(error: Invalid) -> str:
    missing = [_MISSING[path] for path in error.meta.get("missingFields", []) if path in _MISSING]
    if missing:
        return " ".join(missing)
    if error.field in _PLAIN_NAMES and error.message.startswith(error.field):
        return _PLAIN_NAMES[error.field] + error.message.removeprefix(error.field)
    return error.message
