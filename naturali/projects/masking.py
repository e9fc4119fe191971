"""Masking what is stored outside any turn, such as a reviewer's reason. No real value is kept of it."""

from collections.abc import Collection
from typing import TypeVar

from naturali.masking.detector import may_hold_any_kind
from naturali.masking.kinds import KINDS
from naturali.masking.masker import Masker
from naturali.projects.models import Project

T = TypeVar("T")


def mask_in_project(project_id: str, value: T, *, only: Collection[str] = KINDS) -> T:
    """Most texts hold nothing of any kind, and cost no query."""
    if not may_hold_any_kind(value):
        return value
    kinds = Project.objects.values_list("masked_kinds", flat=True).get(pk=project_id)
    return Masker(project_id, set(kinds) & set(only)).mask(value)
