"""Forms parse input and services judge it. templates/django/forms/ lays any form out."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, TypeVar, cast

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import QuerySet
from django.http import HttpRequest

from naturali.core.errors import Conflict, Invalid, TooLarge, UpstreamError
from naturali.core.text import load_json

F = TypeVar("F", bound=forms.BaseForm)
_NAME_OR_QUOTATION = re.compile(r"“[^”]*”|\S*[/@]\S*|\w+(?:\.\w+)*")


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    fields: Sequence[str]
    show_when: str = ""


class Form(forms.Form):
    sections: Sequence[Section] = ()
    # Field name → "other_field=value,value": the field is shown only for those choices.
    show_when: Mapping[str, str] = {}
    # A name that services use → the field that stands for it here, where that is not the same name.
    field_for: Mapping[str, str] = {}
    # Set by `naturali.web.guard`.
    seen = ""
    their_change: object = None

    def fields_by_section(self) -> list[tuple[Section, list[forms.BoundField]]]:
        return [(part, [self[name] for name in part.fields if name in self.fields]) for part in self.sections]

    def offer(self, name: str, choices: Sequence[tuple[str, str]]) -> None:
        field = cast(forms.ChoiceField, self.fields[name])
        field.choices = choices
        field.error_messages["invalid_choice"] = "That choice is no longer on offer. Choose another."


class Filters(Form):
    """Read from the address, so a value that makes no sense is dropped, not refused."""

    @property
    def chosen(self) -> dict[str, str]:
        self.is_valid()
        return {name: value for name, value in self.cleaned_data.items() if value}


def named_choices(rows: QuerySet[Any]) -> list[tuple[str, str]]:
    return list(rows.order_by("name").values_list("pk", "name"))


class MomentField(forms.DateTimeField):
    """Any time zone can be applied to it, which is not so at the ends of the calendar."""

    default_validators = [
        MinValueValidator(datetime(1970, 1, 1, tzinfo=UTC)),
        MaxValueValidator(datetime(3000, 1, 1, tzinfo=UTC)),
    ]


class SecretField(forms.CharField):
    # "new-password" keeps browsers from filling in the user's own password.
    widget = forms.PasswordInput({"autocomplete": "new-password"})


class SwitchField(forms.BooleanField):
    def __init__(self, **options: Any) -> None:
        widget = forms.CheckboxInput({"class": "switch", "role": "switch"})
        super().__init__(required=False, widget=widget, **options)


class Cards(forms.RadioSelect):
    """Radio buttons as cards, each with a line on what it means."""

    def __init__(self, hints: Mapping[str, str]) -> None:
        super().__init__()
        self.hints = hints


class TextField(forms.CharField):
    def __init__(self, *, rows: int = 4, mono: bool = False, placeholder: str = "", **options: Any) -> None:
        attrs: dict[str, Any] = {"rows": rows}
        if mono:
            attrs["class"] = "mono"
        if placeholder:
            attrs["placeholder"] = placeholder
        super().__init__(widget=forms.Textarea(attrs), **options)

    def to_python(self, value: Any) -> Any:
        # Browsers send CRLF, which would make text saved here differ from the same text sent to the API.
        return (super().to_python(value) or "").replace("\r\n", "\n")


class JsonObjectField(TextField):
    """Cleans to a dict, or to None when left empty."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"required": False, "mono": True, **options})

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return json.dumps(value, indent=2, ensure_ascii=False)
        return value

    def clean(self, value: Any) -> dict[str, Any] | None:
        text = super().clean(value)
        if not text:
            return None
        try:
            parsed = load_json(text)
        except ValueError as error:
            raise forms.ValidationError(f"This is not valid JSON: {error}.") from None
        if not isinstance(parsed, dict):
            raise forms.ValidationError("Write a JSON object, between { and }.")
        return parsed


def bind(request: HttpRequest, form_class: type[F], **options: Any) -> F:
    """The form with the posted data, or unbound on GET."""
    if request.method == "POST":
        options.update(data=request.POST, files=request.FILES)
    return form_class(**options)


@contextmanager
def service_errors(form: forms.BaseForm) -> Iterator[None]:
    """Show a service's refusal on the form, beside the field that it names, and carry on after the block."""
    try:
        yield
    except (Invalid, Conflict, TooLarge, UpstreamError) as error:
        field = _field_for(form, error.field)
        message = error.message
        if field:
            message = message.removeprefix(f"{error.field}: ")
        code = "conflict" if error.status == 409 else "refused"
        form.add_error(field, forms.ValidationError(_with_labels(form, message, error.field), code))


def _field_for(form: forms.BaseForm, api_name: str) -> str | None:
    """The visible field that a service's name stands for: `tool_id` for `tool`, `execute.url` for `url`."""
    own = getattr(form, "field_for", {}).get(api_name)
    last = api_name.rpartition(".")[2]
    spellings = (own, api_name, last, last.removesuffix("_id"), last.replace("_ids", "s"))
    return next((name for name in spellings if name in form.fields and not form[name].is_hidden), None)


def _with_labels(form: forms.BaseForm, message: str, at_fault: str) -> str:
    """The form's own labels in place of the API's names. What the message quotes is left alone."""

    def relabel(found: re.Match[str]) -> str:
        name = found[0]
        opens_message = found.start() == 0
        is_api_name = "_" in name or "." in name or (opens_message and name == at_fault)
        if not is_api_name:
            return name
        field = _field_for(form, name)
        if field is None:
            return name
        label = str(form[field].label)
        return label if opens_message else f"“{label}”"

    return _NAME_OR_QUOTATION.sub(relabel, message)


def status_of(form: forms.BaseForm) -> int:
    if not form.errors:
        return 200
    if any(form.has_error(field, "conflict") for field in form.errors):
        return 409
    return 422
