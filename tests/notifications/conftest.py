from datetime import timedelta

import pytest
import time_machine

from naturali.core import clock
from naturali.jobs.outbox import run_due


@pytest.fixture
def wait(db):
    """Move the clock on, then run the jobs that are due. Returns those that raised."""
    with time_machine.travel(clock.now()) as traveller:

        def wait(**duration):
            traveller.shift(timedelta(**duration))
            return run_due()

        yield wait
