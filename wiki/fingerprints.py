from naturali.core.crypto import digest
from naturali.core.text import canonical_json
from wiki.engine.spec import RuleSpec


def fingerprint_of(spec: RuleSpec) -> str:
    """Blind to the order of lists, and to the case, spacing and full stop of the action."""
    action = " ".join(spec.action.casefold().split()).rstrip(".")
    parts = [
        {name: sorted(value) if isinstance(value, list) else value for name, value in part.to_json().items()}
        for part in (spec.trigger, spec.check, spec.scope)
        if part
    ]
    return digest(canonical_json([action, *parts]))
