from memory.models.conflicts import MemoryConflict
from memory.models.index import OwnerPartition, Passage
from memory.models.ledger import Assertion
from memory.models.memories import Memory, Owner
from memory.models.rules import MemoryRule, MemoryRuleRun
from memory.models.stores import MemoryStore

__all__ = [
    "Assertion",
    "Memory",
    "MemoryConflict",
    "MemoryRule",
    "MemoryRuleRun",
    "MemoryStore",
    "Owner",
    "OwnerPartition",
    "Passage",
]
