"""What makes two rules duplicates. Fingerprints are stored, so a change here needs a migration."""

from typing import Any

from naturali.core.crypto import digest
from naturali.core.text import canonical_json
from wiki.engine.spec import RuleSpec


def fingerprint_of(spec: RuleSpec) -> str:
    """Blind to the order of lists, and to the case, spacing and full stop of the action."""
    action = " ".join(spec.action.casefold().split()).rstrip(".")
    parts = [_with_sorted_lists(part.to_json()) for part in (spec.trigger, spec.check, spec.scope) if part]
    return digest(canonical_json([action, *parts]))


def _with_sorted_lists(fields: dict[str, Any]) -> dict[str, Any]:
    lists = {name: sorted(value) for name, value in fields.items() if isinstance(value, list)}
    return fields | lists
