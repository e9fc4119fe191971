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
    known = [name for name in stored if name in seen]
    theirs = [name for name in known if stored[name].values not in (seen[name].values, typed[name].values)]
    theirs = [name for name in theirs if not form.fields[name].disabled]
    if not theirs:
        return
    data, contested = request.POST.copy(), []
    for name in theirs:
        versions = [state[name].values for state in (seen, typed, stored)]
        if isinstance(form.fields[name], forms.MultipleChoiceField):
            data.setlist(name, merge_lists(*versions))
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
    alone = {name for name in stored if stored[name].values == typed[name].values}
    return {
        name: value
        for name, value in fields.items()
        if name not in alone or value != form.cleaned_data.get(name)
    }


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
        parts = {name: merge(*(version[name] for version in versions)) for name in seen}
        return {name: value for name, (value, _) in parts.items()}, any(lost for _, lost in parts.values())
    return mine, True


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
    widget, label, value = field.field.widget, str(field.label), field.value()
    if isinstance(widget, forms.CheckboxInput):
        return Shown(label, ["on"], "On") if widget.check_test(value) else Shown(label, [], "Off")
    if isinstance(widget, forms.widgets.ChoiceWidget):
        values = sorted(filter(None, widget.format_value(value) or []))
        names = {str(choice): str(name) for choice, name in widget.choices}
        return Shown(label, values, ", ".join(names.get(each, each) for each in values or [""]))
    text = _plain(str(widget.format_value(value) or ""))
    return Shown(label, [text], text, is_typed=True)


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_state(state: State) -> str:
    # A typed text is its own value, and may be long.
    rows = {name: shown._replace(values=[]) if shown.is_typed else shown for name, shown in state.items()}
    return json.dumps(rows, ensure_ascii=False)


def read_state(text: str) -> dict[str, Shown]:
    try:
        rows = load_json(text).items()
        return {
            name: Shown(
                str(label), [str(words)] if is_typed else list(map(str, values)), str(words), is_typed
            )
            for name, (label, values, words, is_typed) in rows
        }
    except (ValueError, TypeError, AttributeError):
        raise Invalid("The form did not arrive whole. Go back, and load it again.") from None


def read_seen(request: HttpRequest) -> dict[str, Shown]:
    """Empty unless the request is a guarded form's."""
    return read_state(request.POST[SEEN]) if request.POST.get(SEEN) else {}


def typed_texts(seen: State, data: QueryDict) -> dict[str, str]:
    """What a person typed into a form, by label: for when there is nothing left to save it to."""
    texts = {name: _plain(data.get(name, "")) for name, shown in seen.items() if shown.is_typed}
    return {seen[name].label: text for name, text in texts.items() if text and text != seen[name].text}
