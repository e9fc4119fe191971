from datetime import timedelta

from approvals.hosted import carry_out
from approvals.services.expiry import expire_overdue, flag_unreported
from approvals.synthesis.jobs import synthesize_nightly
from naturali.jobs.registry import job

__all__ = ["carry_out", "sweep_queue", "synthesize_nightly"]


@job("approvals.sweep", every=timedelta(minutes=1))
def sweep_queue() -> None:
    expire_overdue()
    flag_unreported()
