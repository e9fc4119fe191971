from typing import Any

from approvals.models import REASON_LENGTH
from naturali.web.forms import Form, TextField


class RejectForm(Form):
    reason = TextField(
        label="Why not?",
        rows=2,
        max_length=REASON_LENGTH,
        placeholder="Say what is wrong, as you would to a colleague",
        error_messages={"required": "Give a reason. The agent is told it, and a rule can be made from it."},
    )

    def __init__(self, **options: Any) -> None:
        super().__init__(auto_id="reject-%s", **options)


class CancelForm(Form):
    reason = TextField(
        label="Why should it not run?",
        rows=2,
        max_length=REASON_LENGTH,
        placeholder="For example: The customer found the parcel",
        error_messages={"required": "Give a reason. The agent is told it."},
    )
