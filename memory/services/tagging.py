"""The tags of a memory that several writers have stated. It must be found by those of each."""

from collections.abc import Iterable

from memory.models import Assertion, Memory, OwnerPartition
from memory.services import index, ledger
from naturali.core.tags import MAX_TAGS

Tags = dict[str, str]


def fit_together(one: Tags, other: Tags) -> bool:
    """Whether one memory can hold both: a key has one value, and there are only so many keys."""
    agree = all(one[key] == other[key] for key in one.keys() & other.keys())
    return agree and len(one | other) <= MAX_TAGS


def find_repeat(partition: OwnerPartition, text: str, tags: Tags) -> Memory | None:
    """The live memory in this partition that has this very text, and can hold these tags."""
    ids = index.find_repeats(partition, text)
    if not ids:
        return None
    repeats = Memory.objects.in_bulk(ids).values()
    return next((memory for memory in repeats if fit_together(memory.tags, tags)), None)


def inherit(old: Tags, new: Tags) -> Tags:
    """As many as fit: a memory over the limit would make its store's export impossible to import."""
    inherited = [(key, value) for key, value in old.items() if key not in new]
    room = MAX_TAGS - len(new)
    return dict(inherited[:room]) | new


def add_tags(memory: Memory, tags: Tags) -> Tags:
    """Returns the `added_tags` of the caller's ledger line: those that the memory has only from such lines."""
    if not tags:
        return {}
    own = memory.tags.items() - _added_by(memory.assertions.filter(undone_at=None))
    merged = inherit(tags, memory.tags)
    if merged != memory.tags:
        ledger.revise(memory, tags=merged)
    taken_over = tags.items() & merged.items()
    return dict(taken_over - own)


def take_back_tags(memory: Memory, undone: Iterable[Assertion]) -> bool:
    """Remove what only these lines, which are marked as undone, added. Returns whether there was any."""
    unfounded = _added_by(undone) - _added_by(memory.assertions.filter(undone_at=None))
    left = {key: value for key, value in memory.tags.items() if (key, value) not in unfounded}
    if left == memory.tags:
        return False
    ledger.revise(memory, tags=left)
    return True


def _added_by(lines: Iterable[Assertion]) -> set[tuple[str, str]]:
    return {pair for line in lines for pair in line.added_tags.items()}
