"""Components and formats that every template may use without loading them."""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django import template
from django.template.defaultfilters import capfirst, date
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.urls import NoReverseMatch
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from naturali.core.markdown import TooIntricate
from naturali.web.markdown import render_markdown

register = template.Library()

_STATES_BY_TONE = {
    "ok": "active approved completed created delivered enabled followed succeeded success allow",
    "warn": "approve expired held pending pending_approval requires_action unknown warning high",
    "danger": "aborted block blocked error failed ignored rejected",
    "accent": "core in_progress info instruct open prevented",
}
_TONES = {state: name for name, states in _STATES_BY_TONE.items() for state in states.split()}
_AGE_UNITS = ((86_400, "d"), (3_600, "h"), (60, "min"))
_SHOW_DATE_AFTER_SECONDS = 7 * 86_400


@register.simple_tag
def icon(name: str) -> SafeString:
    sprite = static("img/icons.svg")
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', sprite, name)


@register.filter
def tone(state: object) -> str:
    """The colour class of a state, so that one state looks the same on every page."""
    return _TONES.get(str(state), "neutral")


@register.filter
def words(name: object) -> str:
    return str(capfirst(str(name).replace("_", " ")))


@register.simple_tag
def badge(state: object, label: object = "", **options: str) -> SafeString:
    colour = options.get("tone") or tone(state)
    return format_html('<span class="badge {}">{}</span>', colour, label or words(state))


@register.simple_tag(takes_context=True)
def tab(context: template.Context, url: str, label: str, count: object = "", current: Any = None) -> str:
    if not url:  # `{% url … as url %}` keeps quiet about a wrong name
        raise NoReverseMatch(f"The tab “{label}” has no address.")
    if current is None:
        current = context["request"].path == url
    marker = mark_safe(' aria-current="page"') if current else ""
    return format_html('<a href="{}"{}>{}<span class="count">{}</span></a>', url, marker, label, count or "")


@register.simple_block_tag  # type: ignore[attr-defined,untyped-decorator,unused-ignore]
def empty_state(content: str, icon_name: str, title: str, text: str = "", tone: str = "") -> SafeString:
    actions = mark_safe(content.strip())
    context = {"icon_name": icon_name, "title": title, "text": text, "tone": tone, "actions": actions}
    return render_to_string("components/_empty.html", context)


@register.inclusion_tag("components/_code.html")
def code(value: object) -> dict[str, str]:
    if isinstance(value, str):
        return {"text": value}
    return {"text": pretty_json(value)}


@register.simple_block_tag  # type: ignore[attr-defined,untyped-decorator,unused-ignore]
def code_block(content: str) -> SafeString:
    return render_to_string("components/_code.html", {"text": mark_safe(content)})


@register.filter
def compact_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


@register.filter
def pretty_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, default=str)


@register.filter
def markdown(text: str | None) -> SafeString:
    try:
        body = mark_safe(render_markdown(text or ""))
    except TooIntricate:
        note = "This text has too much formatting to lay out, so it is shown as it was written."
        body = format_html('<p class="muted">{}</p><pre>{}</pre>', note, text)
    return format_html('<div class="prose" hx-disable>{}</div>', body)


@register.filter
def ago(moment: datetime | None) -> str:
    """A <time> that reads "5 min ago", "in 3 h" or, after a week, the date."""
    if not moment:
        return "—"
    return format_html('<time datetime="{}">{}</time>', moment.isoformat(timespec="seconds"), _age(moment))


def _age(moment: datetime) -> str:
    now, moment = timezone.localtime(), timezone.localtime(moment)
    seconds = abs((now - moment).total_seconds())
    if seconds >= _SHOW_DATE_AFTER_SECONDS:
        pattern = "j M" if moment.year == now.year else "j M Y"
        return date(moment, pattern)
    for size, unit in _AGE_UNITS:
        if seconds >= size:
            span = f"{int(seconds // size)} {unit}"
            return f"{span} ago" if moment < now else f"in {span}"
    return "just now" if moment <= now else "in under a minute"


@register.filter
def percent(share: float | None) -> str:
    """A share of 1 as a percentage, which reads 0% or 100% only when it is exactly that."""
    if not isinstance(share, int | float):
        return "—"
    if 0 < share < 1:
        share = min(max(share, 0.01), 0.99)
    return f"{share:.0%}"


@register.filter
def number(value: float | None) -> str:
    if not isinstance(value, int | float):
        return "—"
    return f"{value:,}"


@register.filter
def duration(milliseconds: float | None) -> str:
    if not isinstance(milliseconds, int | float):
        return "—"
    if milliseconds < 1000:
        return f"{milliseconds:.0f} ms"
    return f"{milliseconds / 1000:,.1f} s"


@register.filter
def time_span(seconds: float | None) -> str:
    """A person's wait: "40 s", "12 min" or "2.5 h"."""
    if not isinstance(seconds, int | float):
        return "—"
    for size, unit in _AGE_UNITS:
        if seconds >= size:
            digits = 1 if seconds < 10 * size else 0
            return f"{round(seconds / size, digits):g} {unit}"
    return f"{seconds:.0f} s"


@register.filter
def get(mapping: object, key: object) -> object:
    return mapping.get(key, "") if isinstance(mapping, Mapping) else ""
