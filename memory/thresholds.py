from memory.decision import Thresholds
from memory.models import MemoryStore
from naturali.core.errors import Invalid


def resolve_thresholds(
    store: MemoryStore, duplicate: float | None = None, supersede: float | None = None
) -> Thresholds:
    """Each one is the request's, else the store's, else the default."""
    duplicate = _first_set(duplicate, store.duplicate_threshold, default=Thresholds.duplicate)
    supersede = _first_set(supersede, store.supersede_threshold, default=Thresholds.supersede)
    for name, value in (("duplicate_threshold", duplicate), ("supersede_threshold", supersede)):
        if not 0 <= value <= 1:
            raise Invalid(f"{name} must lie between 0 and 1.", field=name)
    if supersede >= duplicate:
        message = (
            f"supersede_threshold ({supersede:g}) must be lower than duplicate_threshold ({duplicate:g})."
        )
        raise Invalid(message, field="supersede_threshold")
    return Thresholds(duplicate, supersede)


def _first_set(*values: float | None, default: float) -> float:
    return next((value for value in values if value is not None), default)
