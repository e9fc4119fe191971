"""What a space does to the scope of a rule that is put in it."""

from dataclasses import asdict, replace
from typing import Any

from wiki.engine.spec import Scope
from wiki.models import ProceduralRule, Space


def scope_in(space: Space, scope: Scope, earlier: ProceduralRule | None) -> Scope:
    """`earlier` is the rule as it was, or the one that it succeeds."""
    if earlier and earlier.space_id == space.pk:
        return scope
    if earlier and earlier.scope == scope:
        return moved_scope(scope, space.scope)
    if scope.is_global or space.is_global:
        return scope
    return replace(space.scope, **_filters(scope))  # the space adds each filter that the rule leaves open


def moved_scope(scope: Scope, space: Scope) -> Scope:
    """For a rule that arrives with the scope it had: the space's filters replace its own. It never widens."""
    if not _filters(space):
        return scope
    return replace(scope, is_global=False, **_filters(space))


def _filters(scope: Scope) -> dict[str, Any]:
    return {name: value for name, value in asdict(scope).items() if value and name != "is_global"}
