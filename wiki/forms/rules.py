import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict

from naturali.agents.models import Agent
from naturali.core.access import visible
from naturali.core.actor import Actor, Can
from naturali.core.errors import Invalid
from naturali.core.text import clean_text, json_or_text
from naturali.projects.selectors.team import reviewers_in
from naturali.web import guard
from naturali.web.forms import named_choices
from wiki.editor.controls import WHEN
from wiki.editor.errors import in_plain_words
from wiki.editor.readings import read_text
from wiki.editor.reviewers import people_choices
from wiki.editor.suggestions import Suggestions, suggest
from wiki.editor.syncing import Sync, has_unread_scope, is_prose
from wiki.editor.unknown_fields import describe_unknown, is_unknown, undeclared_paths
from wiki.editor.values import Translator, settings_of, watched_tools
from wiki.engine.edits import Agreement
from wiki.engine.list_words import Ask, ask_for_names
from wiki.engine.name_lists import NameList, title_key
from wiki.engine.spec import (
    GATING_MODES,
    SCOPE_FILTERS,
    RuleSpec,
    Scope,
    read_edited_rule,
    read_rule,
    read_scope,
)
from wiki.engine.strict import SpecError
from wiki.finding.logs import Example
from wiki.forms.guard import changes_since
from wiki.forms.kind_fields import check_menu
from wiki.forms.rule_fields import PARTS, RuleFields, agent_choices, posted_links
from wiki.models import NamedList, ProceduralRule, Space
from wiki.parsing.pasted_names import read_names
from wiki.parsing.reading import Parsed
from wiki.parsing.rules import parse_rule
from wiki.parsing.tools import Tool
from wiki.placing import moved_scope
from wiki.selectors.revisions import fields_at, last_editor, retirement
from wiki.selectors.rules import traced_rule
from wiki.selectors.tools import project_tools, recent_calls
from wiki.services.drafts import MAX_TEXT_LENGTH, compare_edit, default_title, read_draft, spec_errors
from wiki.transfer.finder import ProjectFinder

SEARCHED_TURNS = 2000  # few enough to search while somebody types


class RuleForm(RuleFields):
    """The editor. Once it is valid, `rule_fields` is what the rule services take, and `spec` the rule itself.

    `rule` fills it with the API's fields (or `text`), `editing` with a stored rule. `call_id` names a
    rejected tool call for the preview to try. `parsed` stands in for the parser's reading of the text.
    """

    rule_fields: dict[str, Any]
    spec: RuleSpec
    retired: ProceduralRule | None = None  # the rule that was deleted or superseded during the edit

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
        self.links_shown = posted_links(data) if data else {}
        self.names_asked = data.get("names_asked", "") if data else ""
        self.typed_names = _typed_names(data) if data and actor.can(Can.MANAGE) else {}
        self.asks: list[Ask] = []
        self.new_lists: list[NameList] = []  # the answers to `asks`, to be saved with the rule
        self.doubts_about_names: list[str] = []
        # What `read_spec` found: on the space's scope, and between the words and the condition.
        self.notes: list[str] = []
        self.followed: list[str] = []
        self.differences: list[str] = []
        self.cautions: list[str] = []
        self._bring_in_step(parsed)
        # Without JavaScript, the search for a rule to link sends the form, which must not save it.
        self.is_bound = bool(data and "find_links" not in data)
        self.data = self.initial = self.values
        self._offer_choices()
        if editing and self.is_bound:
            self._guard(editing)

    @cached_property
    def current(self) -> ProceduralRule | None:
        if not self.values["rule_id"]:
            return None
        rule = traced_rule(self.actor, self.values["rule_id"])
        return None if retirement(rule) else rule

    @property
    def is_blank(self) -> bool:
        return not self.values["text"] and not self.values["action"] and WHEN.is_blank(self.values)

    @property
    def argument_names(self) -> list[str]:
        return list(self.translator.arguments(watched_tools(self.values)))

    @property
    def list_titles(self) -> list[str]:
        return list(visible(NamedList, self.actor).order_by("title").values_list("title", flat=True))

    @cached_property
    def suggestions(self) -> Suggestions:
        return suggest(self._tools, self._recent_calls)

    def unknown_fields(self, spec: RuleSpec) -> list[str]:
        """A warning for each field that the conditions read and the calls do not have."""
        return [
            describe_unknown(path, self._tools, self.suggestions.fields)
            for path in undeclared_paths(spec, self._tools)
            if is_unknown(path, self._tools, self._recent_calls)
        ]

    @cached_property
    def _tools(self) -> list[Tool]:
        return self.translator.tools_named(watched_tools(self.values))

    @cached_property
    def _recent_calls(self) -> list[Example]:
        return recent_calls(self.actor.project_id, {tool.name for tool in self._tools})

    @property
    def suggestions_key(self) -> str:
        """Changes when `argument_names` and `suggestions` may."""
        return ",".join(watched_tools(self.values))

    def read_spec(self) -> RuleSpec:
        """Raises `Invalid`, in the editor's words."""
        if has_unread_scope(self.parsed):
            raise Invalid("The Scope line was not understood. Mend it, or remove it and use Applies to.")
        try:
            draft = read_draft(self.actor, self._fields() | {"allow_difference": True}, self.current)
            agreement = self._compare(draft.spec)
            with spec_errors():
                spec = (
                    draft.spec
                    if self.values["allow_difference"]
                    else read_edited_rule(agreement.rule, draft.spec)
                )
        except Invalid as error:
            raise Invalid(in_plain_words(error, self.values)) from None
        self.notes = draft.warnings
        self.followed = agreement.followed
        self.differences = agreement.differences
        self.cautions = agreement.cautions
        spec = replace(spec, title=spec.title or default_title(spec.action))
        if self.current:
            spec = replace(spec, id=self.current.id, source=self.current.source)
        return self._with_typed_names(spec.with_lists(draft.spec.named_lists))

    def _with_typed_names(self, spec: RuleSpec) -> RuleSpec:
        """So that the preview tries them before they are saved. A list may have been filled meanwhile."""
        self.asks = ask_for_names(spec)
        self.new_lists, self.doubts_about_names = [], []
        for each in spec.named_lists:
            if typed := self.typed_names.get(title_key(each.title)):
                names, doubts = read_names(typed, each.title)
                self.new_lists.append(replace(each, names=(*each.names, *names)))
                self.doubts_about_names += doubts
        return spec.with_lists([*spec.named_lists, *self.new_lists])

    def clean(self) -> dict[str, Any]:
        if self.retired or self.their_change:  # that is the one thing to say
            return self.cleaned_data
        try:
            self.spec = self.read_spec()
        except Invalid as error:
            raise forms.ValidationError(error.message) from None
        if self.differences and not self.values["allow_difference"]:
            raise forms.ValidationError(
                "Not saved: the words and the condition disagree. Change one of them."
            )
        kept = {name: self.values[name] for name in ("space_id", "status", "expected_version")}
        kept["allow_difference"] = bool(self.current)  # it was judged here, with the person looking on
        self.rule_fields = self.spec.to_json() | {name: value for name, value in kept.items() if value}
        return self.cleaned_data

    def _posted(self, data: QueryDict) -> dict[str, Any]:
        values = {}
        for name, field in self.fields.items():
            value = field.widget.value_from_datadict(data, {}, name)
            if value is None or isinstance(value, str):
                value = clean_text(value or "").replace("\r\n", "\n").strip()
            values[name] = value
        version = values["expected_version"][:9]
        return values | {"expected_version": int(version) if version.isdecimal() else None}

    def _opened(
        self, rule: Mapping[str, Any], editing: ProceduralRule | None, call_id: object
    ) -> dict[str, Any]:
        values: dict[str, Any] = dict.fromkeys(self.fields, "")
        if editing:
            rule = {**fields_at(editing), **rule}
            values |= {"rule_id": editing.id, "expected_version": editing.version}
        values |= self._flatten(rule) | {"text": rule.get("text", ""), "call_id": call_id}
        return values | {"agreed": _write_rule(rule), "scoped_for": values["space_id"]}

    def _flatten(self, rule: Mapping[str, Any]) -> dict[str, Any]:
        return self.translator.flatten(_without_default_title(rule))

    def _bring_in_step(self, reading: Parsed | None) -> None:
        """Let the side that was edited last bring the other along."""
        values, posted = self.values, dict(self.values)
        displaced = _texts_and_flags(json_or_text(values["displaced"]))
        sync = Sync(self.translator, self.agents, values, displaced)
        is_new = not (reading or values["rule_id"])
        finder = ProjectFinder(self.actor.project_id, turns=SEARCHED_TURNS) if is_new else None
        readings = read_text(values, self.translator.tools, finder)
        self.offered, self.parsed = readings.offered, reading or readings.picked
        text_is_newer = bool(reading) or values["text"] != values["synced_text"] or readings.is_newly_picked
        if readings.is_newly_picked and not self.parsed.suggested_mode and values["mode"] in GATING_MODES:
            values["mode"] = "instruct"
        if text_is_newer and values["text"]:
            earlier_text = "" if reading else values["synced_text"][:MAX_TEXT_LENGTH]
            sync.take_text(self.parsed, earlier_text, readings.earlier)
            if is_prose(values["text"]) and not values["rule_id"]:  # it gave both words and condition
                values["agreed"] = _write_rule(self.parsed.fields)
        touched = {name: posted[name] for name in values["touched"].split() if name in posted}
        values |= touched
        self._follow_space()
        self.fields_have_changed = values != posted
        values |= readings.values
        self.text_is_rewritten = False
        if reading or touched or not text_is_newer:
            template = sync.template_if_needed(self.parsed, always=bool(reading))
            if template:
                self._show_text(template, reading)
                sync.displaced.clear()
        values |= {"synced_text": values["text"], "displaced": json.dumps(sync.displaced), "touched": ""}

    def _show_text(self, text: str, reading: Parsed | None = None) -> None:
        self.values["text"] = self.values["synced_text"] = text
        self.parsed = reading or parse_rule(text, self.translator.tools)
        self.offered, self.values["readings"] = [self.parsed], ""
        self.text_is_rewritten = True

    def _follow_space(self) -> None:
        """Choosing a space fills in its scope, where it can be seen."""
        values = self.values
        if values["space_id"] == values["scoped_for"]:
            return
        values["scoped_for"] = values["space_id"]
        if space := visible(Space, self.actor).filter(pk=values["space_id"]).first():
            with suppress(SpecError):
                scope = moved_scope(read_scope(settings_of(values)["scope"]), space.scope)
                if scope == Scope() and not values["rule_id"]:
                    scope = space.scope  # a global one too
                values |= {name: getattr(scope, name) for name in (*SCOPE_FILTERS, "is_global")}

    def _fields(self) -> dict[str, Any]:
        """A part that was left alone stays as it is stored, which the form may spell in another way."""
        fields = self.translator.assemble(self.values)
        if self.current:
            stored = fields_at(self.current, self.values["expected_version"])
            with suppress(Invalid):
                as_opened = self.translator.assemble(self._flatten(stored))
                fields |= {
                    part: stored[part]
                    for part in ("trigger", "check", "review")
                    if fields[part] == as_opened[part]
                }
        return fields

    def _compare(self, spec: RuleSpec) -> Agreement:
        """With the rule as it last agreed. For one that never has, with the same condition and no words."""
        agreed = spec.to_json() | {"action": "", "title": ""}
        with suppress(SpecError):
            agreed = read_rule(json_or_text(self.values["agreed"])).to_json()
        return compare_edit(self.actor, agreed, spec)

    def _guard(self, rule: ProceduralRule) -> None:
        """Stop at what happened to the rule since the editor was opened. See `naturali.web.guard`."""
        if cause := retirement(rule):
            self.retired = rule
            self.current = None
            self.values |= {"rule_id": "", "expected_version": None}
            guard.refuse(self, f"{cause} Your version is kept below, and you can save it as a new rule.")
        elif self.values["expected_version"] not in (None, rule.version):
            with suppress(Invalid):  # an unfinished rule is refused as such, and gets here again
                self._take_in_their_change(rule, self.values["expected_version"])

    def _take_in_their_change(self, rule: ProceduralRule, version: int) -> None:
        placing = {name: self.values[name] for name in ("space_id", "status")}
        mine = _without_default_title(self.read_spec().to_json() | placing)
        opened = _without_default_title(fields_at(rule, version))
        theirs = _without_default_title(fields_at(rule))
        self.values["expected_version"] = rule.version
        if mine == theirs:  # such as a second click on Save
            return
        fields, contested = {}, []
        for part, label in PARTS.items():
            fields[part], is_contested = guard.merge(opened[part], mine[part], theirs[part])
            if is_contested:
                contested.append(label)
        self.values |= self._flatten(fields) | {"scoped_for": fields["space_id"], "displaced": ""}
        self.values["agreed"] = _write_rule(theirs)  # my words may now stand beside their condition
        sync = Sync(self.translator, self.agents, self.values, {})
        self._show_text(sync.template_if_needed(Parsed(), always=True) or self.values["text"])
        self._offer_choices()
        guard.stop(self, changes_since(self.actor, rule, version, contested), last_editor(rule))

    def _offer_choices(self) -> None:
        self.offer("check_type", check_menu(self.values["check_type"]))
        self.offer("agent_id", agent_choices(self.agents, self.values["agent_id"]))
        team = reviewers_in(self.actor.project_id)
        self.offer("review_members", people_choices(team, self.values["review_members"]))
        spaces = named_choices(visible(Space, self.actor))
        is_placed = self.values["rule_id"] and self.values["space_id"]
        self.offer("space_id", spaces if is_placed else [("", "The project's rules"), *spaces])


def _typed_names(data: QueryDict) -> dict[tuple[str, ...], str]:
    typed = zip(data.getlist("names_for"), data.getlist("names"), strict=False)
    return {title_key(title): clean_text(text).strip() for title, text in typed}


def _without_default_title(rule: Mapping[str, Any]) -> dict[str, Any]:
    is_default = rule.get("title") == default_title(rule.get("action") or "")
    return {**rule, "title": ""} if is_default else dict(rule)


def _write_rule(rule: Mapping[str, Any]) -> str:
    return json.dumps({name: rule.get(name) for name in ("title", "trigger", "action", "check", "mode")})


def _texts_and_flags(value: object) -> dict[str, Any]:
    items = value.items() if isinstance(value, dict) else ()
    return {name: item for name, item in items if isinstance(item, str | bool)}
