"""A stretch of time as a rule gives it: `30d`, `12h`."""

import re
from datetime import timedelta

UNITS = {"s": "second", "m": "minute", "h": "hour", "d": "day", "w": "week"}
LONGEST = timedelta(days=3650)
PERIOD = re.compile(rf"[1-9][0-9]{{0,7}}[{''.join(UNITS)}]")


def length_of(period: str) -> timedelta:
    return timedelta(**{f"{UNITS[period[-1]]}s": int(period[:-1])})


def describe_period(period: str) -> str:
    """`30d` as "30 days"."""
    number, unit = period[:-1], UNITS[period[-1]]
    return f"1 {unit}" if number == "1" else f"{number} {unit}s"


def period_of(length: timedelta) -> str:
    """In the largest unit that it is a whole number of, up to days."""
    unit = next(unit for unit in "dhms" if not length % length_of(f"1{unit}"))
    return f"{length // length_of(f'1{unit}')}{unit}"
