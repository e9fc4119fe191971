from django.db.models import QuerySet

from wiki.models import Firing
from wiki.signals.tallies import take_out


def record_verdicts(
    firings: QuerySet[Firing], verdict: str, evidence: str, *, decided_by: str = "", person: str = ""
) -> None:
    """The one way that a verdict changes once its turn is over. Call it in a transaction."""
    locked = firings.select_related("generation").select_for_update(of=["self"])
    for firing in locked.order_by("rule_id", "pk"):
        take_out(firing)
        firing.verdict, firing.decided_by, firing.corrected_by = verdict, decided_by, person
        firing.evidence = "" if firing.generation.erased_at else evidence
        firing.save(update_fields=["verdict", "decided_by", "corrected_by", "evidence"])
