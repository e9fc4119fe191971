"""A rule's `review` as the editor's controls under Who decides, and back."""

from collections.abc import Mapping, Sequence
from typing import Any

from naturali.core.errors import Invalid
from naturali.projects.selectors.team import Person
from wiki.editor.controls import Values
from wiki.kinds.inputs import Duration
from wiki.panels import absent_from

_NAMED = "named"
DECIDERS = {
    "": "Any reviewer",
    "member": "Members and above",
    "admin": "Admins and owners",
    "owner": "Owners",
    _NAMED: "Only the people I choose",
}
_WAIT = Duration("Waits for at most")


def show_review(review: Mapping[str, Any] | None) -> dict[str, Any]:
    review = review or {}
    members, wait = list(review.get("members") or ()), review.get("expires_in")
    deciders = review.get("role") or (_NAMED if members else "")
    return {
        "review_role": deciders if deciders in DECIDERS else "",
        "review_members": members,
        "review_approvals": str(review.get("approvals") or 1),
        "review_wait": _WAIT.show(f"{wait}s" if isinstance(wait, int) else wait),
    }


def read_review(values: Values) -> dict[str, Any] | None:
    """Unvalidated. The controls are hidden in other modes, and the people beside Any reviewer."""
    if values["mode"] != "approve":
        return None
    deciders = values["review_role"]
    members = sorted(values["review_members"]) if deciders else []
    if deciders == _NAMED and not members:
        raise Invalid("Tick the people who decide, or choose a role under Who decides.")
    return {
        "role": None if deciders == _NAMED else deciders,
        "members": members,
        "approvals": 2 if values["review_approvals"] == "2" else 1,
        "expires_in": _WAIT.read(values["review_wait"]),
    }


def people_choices(team: Sequence[Person], chosen: Sequence[str]) -> list[tuple[str, str]]:
    """Someone who has left stays on offer, so that the rule changes only when a person unticks them."""
    choices = {}
    for person in team:
        label = person.email if person.name == person.email else f"{person.name} ({person.email})"
        choices[person.id if person.id in chosen else person.email] = label
    for name in absent_from(team, chosen):
        choices[name] = f"{name if '@' in name else 'Someone'}, who is not a reviewer here"
    return list(choices.items())
