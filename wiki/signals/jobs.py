from datetime import timedelta

from naturali.jobs.registry import job
from wiki.signals.detectors import review_new_firings
from wiki.signals.tallies import untallied


@job("wiki.watch_firings", every=timedelta(seconds=5), retries=0)
def watch_firings() -> None:
    """On a schedule, not after each turn, so that a busy project pays once for many turns."""
    for project_id in list(untallied().values_list("project_id", flat=True).distinct()):
        review_new_firings(project_id)
