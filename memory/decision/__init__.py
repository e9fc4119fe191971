"""What a write does to a store, as pure functions over texts and similarities."""

from memory.decision.conflicts import Suspicion, suspect_conflict
from memory.decision.write import Decision, Neighbour, Outcome, Thresholds, decide_write

__all__ = ["Decision", "Neighbour", "Outcome", "Suspicion", "Thresholds", "decide_write", "suspect_conflict"]
