from memory.models.index import Passage, Shelf
from memory.models.rules import MemoryRule, MemoryRuleRun
from memory.models.store import Assertion, Memory, MemoryConflict, MemoryStore, Owner

__all__ = [
    "Assertion",
    "Memory",
    "MemoryConflict",
    "MemoryRule",
    "MemoryRuleRun",
    "MemoryStore",
    "Owner",
    "Passage",
    "Shelf",
]
