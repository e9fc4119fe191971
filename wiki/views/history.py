"""Revisions on screen, for rules and other pages alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import HttpResponse

from naturali.agents.models import Agent
from naturali.core.access import access, visible
from naturali.core.actor import Actor, Can
from naturali.web.pages import PageRequest, action, crumb, page, paginate, redirect_to, render_page
from wiki.diffs import Line, diff_text, revision_text
from wiki.models import Page, Revision
from wiki.selectors import access_rule, list_revisions, visible_rules
from wiki.services.pages import restore_page
from wiki.services.rules import can_change

REVISIONS_A_PAGE = 20


@dataclass(frozen=True, slots=True)
class Entry:
    revision: Revision
    lines: list[Line]


class VersionForm(forms.Form):
    expected_version = forms.IntegerField(required=False)


def list_changes(actor: Actor, subject: Page, start: int, stop: int) -> list[Entry]:
    """These revisions, counted from the newest, each with what it changed."""
    revisions = list(list_revisions(actor, subject)[start : stop + 1])
    texts = _texts(actor, revisions)
    pairs = zip(revisions, texts, [*texts[1:], ""], strict=False)
    return [Entry(revision, diff_text(old, new)) for revision, new, old in pairs][: stop - start]


def changes_since(actor: Actor, subject: Page, version: int | None) -> list[Line]:
    """What others did to the page while somebody was editing that version."""
    revisions = list(list_revisions(actor, subject).filter(version__in=[version, subject.version]))
    texts = _texts(actor, revisions)
    return diff_text(texts[-1], texts[0])


@page()
def show_page_history(request: PageRequest, page_id: str) -> HttpResponse:
    subject = access(Page, request.actor, page_id)
    crumbs = [crumb(request, "Wiki", "wiki:spaces"), crumb(request, subject.title, "wiki:page", subject.pk)]
    return _render_history(request, subject, {"breadcrumbs": crumbs, "within_reach": True})


@page()
def show_rule_history(request: PageRequest, rule_id: str) -> HttpResponse:
    rule = access_rule(request.actor, rule_id)
    crumbs = [crumb(request, "Rules", "wiki:rules"), crumb(request, rule.title, "wiki:rule", rule.pk)]
    return _render_history(
        request, rule, {"breadcrumbs": crumbs, "within_reach": can_change(request.actor, rule)}
    )


@action(Can.MANAGE)
def restore(request: PageRequest, page_id: str, version: int) -> HttpResponse:
    form = VersionForm(request.POST)
    expected = form.cleaned_data["expected_version"] if form.is_valid() else None
    restored = restore_page(actor=request.actor, page_id=page_id, version=version, expected_version=expected)
    return redirect_to(request, "wiki:page", restored.pk, message=f"Version {version} is back.")


def _render_history(request: PageRequest, subject: Page, context: dict[str, Any]) -> HttpResponse:
    shown = paginate(request, list_revisions(request.actor, subject).only("id"), REVISIONS_A_PAGE)
    entries = list_changes(request.actor, subject, shown.start_index() - 1, shown.end_index())
    context |= {"title": "History", "subject": subject, "page": shown, "entries": entries}
    return render_page(request, "wiki/history.html", context)


def _texts(actor: Actor, revisions: Sequence[Revision]) -> list[str]:
    rules = [revision.rule for revision in revisions if revision.rule]
    linked = {id for rule in rules for id in (*rule["conflicts_with"], *rule["compatible_with"])}
    names = dict(visible_rules(actor).filter(pk__in=linked).values_list("pk", "title"))
    names |= dict(visible(Agent, actor).values_list("pk", "name")) if rules else {}
    return [revision_text(revision, names) for revision in revisions]
