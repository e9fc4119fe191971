from django.db import transaction

from memory.models import Assertion, Memory, MemoryRuleRun, Shelf
from memory.search.dialect import dialect


@transaction.atomic
def erase_end_user(*, project_id: str, end_user: str, tenant: str = "") -> int:
    """Delete their memories and blank their words in the ledger. Returns how many memories there were.

    Mark their turns as erased first, so that a write still under way is refused, and blank the turns after.
    """
    if not end_user:
        raise ValueError("Without an end user this would erase shared memories.")
    theirs = {"project_id": project_id, "end_user": end_user, "tenant": tenant}
    shelves = Shelf.objects.filter(**theirs)
    list(shelves.order_by("store_id").select_for_update())
    shelves.delete()
    deleted = Memory.objects.filter(**theirs).delete()[1].get(Memory._meta.label, 0)
    Assertion.objects.filter(**theirs).update(content="", reason="", end_user="", tenant="")
    runs = MemoryRuleRun.objects.filter(**{f"generation__{name}": value for name, value in theirs.items()})
    runs.exclude(error="").update(error="Erased.")  # a handler's error may quote the turn
    dialect().purge()
    return deleted
