"""A customer's card and password, and where they may not be."""

from datetime import timedelta

from naturali.core import clock
from naturali.traces.tasks import forget_masked_values
from tests.support.canary import columns_holding, files_holding

CARD, DIGITS = "4539 5787 6362 1486", "4539578763621486"
OTHER_CARD = "5555555555554444"
PASSWORD = "qzxwombat7"
TYPED = f"Charge {CARD}, cvv 737. My password is {PASSWORD}"
SAID = [{"role": "user", "content": TYPED}]
ARGUMENTS = {"card": int(DIGITS), "note": f"On {CARD}", "login": PASSWORD, "amount": 90}
PIECES = ("5787 6362", "57876362", "cvv 737", PASSWORD, OTHER_CARD)


def leaks():
    return {place for piece in PIECES for place in (*columns_holding(piece), *files_holding(piece))}


def shows_any(text):
    return any(piece in text for piece in PIECES)


def later(**time):
    return clock.starting_at(clock.now() + timedelta(**time))


def sweep_after(**time):
    with later(**time):
        forget_masked_values.function()
