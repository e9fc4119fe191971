"""The real values behind a conversation's stand-ins, which its next turns need."""

from datetime import timedelta

from django.db import transaction

from naturali.agents.models import Conversation, Message
from naturali.core import clock
from naturali.masking.detector import is_bare_answer
from naturali.masking.masker import Masker, Values, merged, unseal
from naturali.masking.models import columns_keeping

KEPT_FOR = timedelta(days=7)  # each value, from when it was last sent to us


def mask_message(conversation: Conversation, role: str, text: str) -> str:
    """For a message that comes without a turn."""
    masker = Masker(conversation.project_id, conversation.project.masked_kinds)
    masker.learn(unseal(conversation.kept_values))
    if role == Message.Role.USER and is_bare_answer(text.strip()):
        before = conversation.messages.last()
        if before and before.role == Message.Role.ASSISTANT:
            masker.hear_answer(before.content, text)
    masked = masker.mask({"content": text})["content"]
    if masked != text:
        masker.renew()
        keep_in_conversation(conversation, masker.values)
    return masked


@transaction.atomic(savepoint=False)
def keep_in_conversation(conversation: Conversation, values: Values) -> None:
    """Adds these to what it keeps, and drops those whose time is up."""
    row = Conversation.objects.filter(pk=conversation.pk)
    sealed = row.select_for_update(no_key=True).values_list("kept_values", flat=True).first() or ""
    cutoff = (clock.now() - KEPT_FOR).timestamp()
    in_time = {name: kept for name, kept in merged(unseal(sealed), values).items() if kept.since > cutoff}
    columns = columns_keeping(in_time)
    row.update(**columns)
    vars(conversation).update(columns)


def forget_old_values() -> None:
    overdue = Conversation.objects.filter(kept_since__lte=clock.now() - KEPT_FOR)
    for conversation in overdue.only("pk"):
        keep_in_conversation(conversation, {})
