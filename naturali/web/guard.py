"""The one guard against a form that acts on a state which its user has not seen.

A form carries what it showed when it was opened. If that has changed by the time it is sent, nothing is
saved: the form comes back with the other change on show and taken in, beside what its user typed.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from django import forms
from django.http import HttpRequest, QueryDict

from naturali.core.diffs import Line, diff_text
from naturali.core.errors import Invalid
from naturali.core.text import load_json
from naturali.web.forms import Form, bind

F = TypeVar("F", bound=Form)
SEEN = "seen"


class Shown(NamedTuple):
    """One field as a browser holds it."""

    label: str
    values: list[str]
    text: str  # as people read it: a choice's label, and not its id
    is_typed: bool = False


State = Mapping[str, Shown]


@dataclass(frozen=True, slots=True)
class TheirChange:
    """templates/components/_their_change.html draws it."""

    lines: list[Line]
    contested: list[str]  # the labels of fields that both have changed


def bind_edit(request: HttpRequest, form_class: type[F], **options: Any) -> F:
    """`bind` for a form that edits what is stored."""
    stored = state_of(form_class(**options))
    form = bind(request, form_class, **options)
    form.seen = write_state(stored)
    take_in(request, form, read_seen(request), stored)
    return form


def take_in(request: HttpRequest, form: Form, seen: State, stored: State, who: str = "") -> None:
    """Stop the form if what is stored is not what its user saw. `who` changed it, if that is known."""
    typed = state_of(form)
    editable = [name for name in stored if name in seen and not form.fields[name].disabled]
    theirs = [name for name in editable if stored[name].values not in (seen[name].values, typed[name].values)]
    if not theirs:
        return
    data = request.POST.copy()
    contested = []
    for name in theirs:
        if isinstance(form.fields[name], forms.MultipleChoiceField):
            data.setlist(name, merge_lists(seen[name].values, typed[name].values, stored[name].values))
        elif typed[name].values == seen[name].values:
            data.setlist(name, stored[name].values)
        else:
            contested.append(stored[name].label)
    form.data = data
    stop(form, TheirChange(compare(seen, stored), contested), who)
    for name, field in form.fields.items():
        if isinstance(field.widget, forms.PasswordInput) and request.POST.get(name):
            form.add_error(name, "Enter it again: a secret is never sent back to the browser.")


def watch(request: HttpRequest, form: Form, state: State) -> None:
    """For a form that acts on something without showing it in fields: stop it if `state` has changed."""
    form.seen = write_state(state)
    if lines := compare(read_seen(request), state):
        stop(form, TheirChange(lines, []))


def stop(form: Form, change: TheirChange, who: str = "") -> None:
    form.their_change = change
    refuse(form, f"{who or 'Somebody'} changed this after you opened it, so nothing has been done yet.")


def refuse(form: Form, message: str) -> None:
    form.add_error(None, forms.ValidationError(message, "conflict"))


def only_changed(form: Form, fields: Mapping[str, Any]) -> dict[str, Any]:
    """`fields` without those that come straight from a field which its user left alone."""
    stored, typed = read_state(form.seen), state_of(form)
    changed = dict(fields)
    for name in stored.keys() & fields.keys():
        is_left_alone = stored[name].values == typed[name].values
        if is_left_alone and fields[name] == form.cleaned_data.get(name):
            del changed[name]
    return changed


def merge(seen: Any, mine: Any, theirs: Any) -> tuple[Any, bool]:
    """Two edits of one JSON value as one, and whether mine had to replace a part of theirs."""
    if mine in (seen, theirs):
        return theirs, False
    if theirs == seen:
        return mine, False
    versions = (seen, mine, theirs)
    if all(isinstance(version, list) for version in versions):
        return merge_lists(*versions), False
    if all(isinstance(version, dict) and version.keys() == seen.keys() for version in versions):
        return _merge_objects(seen, mine, theirs)
    return mine, True


def _merge_objects(seen: dict[str, Any], mine: dict[str, Any], theirs: dict[str, Any]) -> tuple[Any, bool]:
    merged = {}
    replaces_theirs = False
    for name in seen:
        merged[name], replaces = merge(seen[name], mine[name], theirs[name])
        replaces_theirs = replaces_theirs or replaces
    return merged, replaces_theirs


def merge_lists(seen: list[Any], mine: list[Any], theirs: list[Any]) -> list[Any]:
    kept = [item for item in mine if item in theirs or item not in seen]
    return kept + [item for item in theirs if item not in seen and item not in mine]


def compare(seen: State, now: State) -> list[Line]:
    lines = []
    for name in now:
        if name in seen and seen[name].values != now[name].values:
            old, new = seen[name].text or "(empty)", now[name].text or "(empty)"
            lines += [Line("", f"{now[name].label}:"), *diff_text(old, new)]
    return lines


def state_of(form: forms.BaseForm) -> dict[str, Shown]:
    """Secrets and files are never on show, so they are no part of it."""
    unshown = forms.PasswordInput | forms.FileInput
    fields = [field for field in form.visible_fields() if not isinstance(field.field.widget, unshown)]
    return {field.name: _shown(field) for field in fields}


def facts(texts: Mapping[str, object]) -> dict[str, Shown]:
    """A state made of labelled texts, for a page that has no fields."""
    return {label: Shown(label, [str(text)], str(text)) for label, text in texts.items()}


def _shown(field: forms.BoundField) -> Shown:
    widget = field.field.widget
    label = str(field.label)
    value = field.value()
    if isinstance(widget, forms.CheckboxInput):
        if widget.check_test(value):
            return Shown(label, ["on"], "On")
        return Shown(label, [], "Off")
    if isinstance(widget, forms.widgets.ChoiceWidget):
        values = sorted(filter(None, widget.format_value(value) or []))
        names = {str(choice): str(name) for choice, name in widget.choices}
        return Shown(label, values, ", ".join(names.get(each, each) for each in values or [""]))
    text = _plain(str(widget.format_value(value) or ""))
    return Shown(label, [text], text, is_typed=True)


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_state(state: State) -> str:
    rows = dict(state)
    for name, shown in state.items():
        if shown.is_typed:
            rows[name] = shown._replace(values=[])  # a typed text is its own value, and may be long
    return json.dumps(rows, ensure_ascii=False)


def read_state(text: str) -> dict[str, Shown]:
    try:
        return {name: _read_shown(*row) for name, row in load_json(text).items()}
    except (ValueError, TypeError, AttributeError):
        raise Invalid("The form did not arrive whole. Go back, and load it again.") from None


def _read_shown(label: Any, values: Any, text: Any, is_typed: Any) -> Shown:
    if is_typed:
        values = [text]
    return Shown(str(label), [str(value) for value in values], str(text), bool(is_typed))


def read_seen(request: HttpRequest) -> dict[str, Shown]:
    """Empty unless the request is a guarded form's."""
    if not request.POST.get(SEEN):
        return {}
    return read_state(request.POST[SEEN])


def typed_texts(seen: State, data: QueryDict) -> dict[str, str]:
    """What a person typed into a form, by label: for when there is nothing left to save it to."""
    texts = {name: _plain(data.get(name, "")) for name, shown in seen.items() if shown.is_typed}
    return {seen[name].label: text for name, text in texts.items() if text and text != seen[name].text}
