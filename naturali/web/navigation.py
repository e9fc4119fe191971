"""The sidebar's links, and which of them the open page belongs to."""

from dataclasses import dataclass

from django.http import HttpRequest
from django.urls import reverse

from naturali.projects.models import Project


@dataclass(frozen=True)
class Section:
    group: str
    label: str
    icon: str
    url_name: str
    # A page belongs to the first section that has a prefix of its URL name.
    prefixes: tuple[str, ...]
    key: str = ""  # for a link that has more than a label: a shortcut or a count


@dataclass(frozen=True)
class Link:
    group: str
    label: str
    icon: str
    url: str
    is_current: bool
    key: str


SECTIONS = (
    Section("", "Search", "search", "overview:search", ("overview:search",), key="search"),
    Section("", "Overview", "home", "overview:home", ("overview:",)),
    Section("", "Approvals", "inbox", "approvals:queue", ("approvals:",), key="approvals"),
    Section("", "Rules", "rule", "wiki:rules", ("wiki:rule",)),
    Section("", "Signals", "signal", "signals:list", ("signals:",), key="signals"),
    Section("", "Traces", "trace", "traces:list", ("traces:",)),
    Section("Knowledge", "Memory", "memory", "memory:stores", ("memory:",)),
    Section("Knowledge", "Wiki", "wiki", "wiki:spaces", ("wiki:",)),
    Section("Project", "Agents", "agent", "agents:list", ("agents:",)),
    Section(
        "Project",
        "Settings",
        "settings",
        "settings:general",
        ("settings:", "plugins:", "slack:", "webhooks:", "erase:"),
    ),
)
TOUR = Section("Project", "Tour", "tour", "tour:home", ("tour:",))
OUTSIDE_A_PROJECT = (
    Section("", "Projects", "folder", "projects", ("project",)),
    Section("", "Account", "user", "account", ("account",)),
)


def build_navigation(request: HttpRequest, project: Project | None) -> list[Link]:
    sections = _sections_of(project)
    view_name = request.resolver_match.view_name if request.resolver_match else ""
    current = next((section for section in sections if view_name.startswith(section.prefixes)), None)
    args = [project.pk] if project else []
    return [
        Link(
            group=section.group,
            label=section.label,
            icon=section.icon,
            url=reverse(section.url_name, args=args),
            is_current=section is current,
            key=section.key,
        )
        for section in sections
    ]


def _sections_of(project: Project | None) -> tuple[Section, ...]:
    if project is None:
        return OUTSIDE_A_PROJECT
    if project.is_demo:
        return (*SECTIONS, TOUR)
    return SECTIONS
