from itertools import takewhile

from django.db import transaction
from django.db.models import Max, Q

from naturali.agents.models import Conversation, Message
from naturali.core import clock
from naturali.core.access import access, visible
from naturali.core.actor import Actor, Can
from naturali.core.crypto import digest
from naturali.core.db import Fields, save_fields
from naturali.core.errors import Conflict, Invalid
from naturali.projects.audit import record_event

MAX_UNANSWERED = 20
_ERASED = "erased:"


def create_conversation(*, actor: Actor, fields: Fields) -> Conversation:
    actor.require(Can.RUN)
    return save_fields(Conversation(project_id=actor.project_id), fields)


@transaction.atomic
def update_conversation(*, actor: Actor, conversation_id: str, fields: Fields) -> Conversation:
    return save_fields(access(Conversation, actor, conversation_id, Can.RUN, lock=True), fields)


@transaction.atomic
def delete_conversation(*, actor: Actor, conversation_id: str) -> None:
    conversation = access(Conversation, actor, conversation_id, Can.MANAGE)
    record_event(actor, "conversation.deleted", conversation)
    if conversation.end_user:  # so that erasing still finds the turns from before it named them
        unnamed = conversation.generations.filter(end_user="")
        unnamed.update(end_user=conversation.end_user, tenant=conversation.tenant)
    conversation.delete()


def resolve_conversation(*, actor: Actor, reference: str, end_user: str, tenant: str) -> Conversation:
    """The conversation with this id of ours or of the caller's own, which is opened on first use."""
    references = [reference, erased_reference(actor.project_id, reference)]
    known = visible(Conversation, actor, Can.RUN).filter(
        Q(pk=reference)
        | (Q(external_id__in=references) & ~Q(external_id=""))  # the second half finds the index
    )
    if conversation := known.first():
        return conversation
    opened, _ = Conversation.objects.get_or_create(
        project_id=actor.project_id, external_id=reference, defaults={"end_user": end_user, "tenant": tenant}
    )
    return opened


def erased_reference(project_id: str, reference: str) -> str:
    """What erasing leaves of an id that the caller chose, which may be a phone number: enough to know it again."""
    if reference.startswith(_ERASED):
        return reference
    return _ERASED + digest(f"{project_id} {reference}")


def adopt_owner(conversation: Conversation, *, end_user: str, tenant: str) -> None:
    """Once a turn has named the customer, a later one that does not is theirs too."""
    if (conversation.end_user, conversation.tenant) != (end_user, tenant):
        Conversation.objects.filter(pk=conversation.pk).update(end_user=end_user, tenant=tenant)


def require_open(conversation: Conversation) -> None:
    if conversation.status == Conversation.Status.CLOSED:
        raise Conflict("This conversation is closed. Reopen it or start another.", code="CONVERSATION_CLOSED")


@transaction.atomic
def add_message(*, actor: Actor, conversation_id: str, role: str, content: str) -> Message:
    conversation = access(Conversation, actor, conversation_id, Can.RUN)
    require_open(conversation)
    if role not in Message.Role.values:
        raise Invalid("role is user or assistant.", field="role")
    return append_message(conversation, role, content)


def append_input(conversation: Conversation, text: str) -> None:
    """What the user said since the last reply. A turn that failed, or still runs, has stored the start of it."""
    unanswered = _unanswered(conversation)
    for start in range(len(unanswered)):
        stored = "\n".join(unanswered[start:])
        if text == stored:
            return
        if text.startswith(f"{stored}\n"):
            text = text.removeprefix(f"{stored}\n")
            break
    append_message(conversation, Message.Role.USER, text)


def _unanswered(conversation: Conversation) -> list[str]:
    latest = conversation.messages.order_by("-position")[:MAX_UNANSWERED]
    said = list(takewhile(lambda message: message.role == Message.Role.USER, latest))
    if not said:
        return []
    # A turn can also complete without a word.
    completed = conversation.generations.filter(status="completed").aggregate(at=Max("completed_at"))["at"]
    return [message.content for message in reversed(said) if not completed or message.created_at > completed]


@transaction.atomic(savepoint=False)
def append_message(conversation: Conversation, role: str, content: str) -> Message:
    # The update also locks the conversation, so that two writers cannot take one position.
    Conversation.objects.filter(pk=conversation.pk).update(updated_at=clock.now())
    last = conversation.messages.aggregate(last=Max("position", default=-1))["last"]
    return conversation.messages.create(
        project_id=conversation.project_id, position=last + 1, role=role, content=content
    )
