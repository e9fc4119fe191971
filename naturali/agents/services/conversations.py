from itertools import takewhile
from typing import Any

from django.db import transaction
from django.db.models import Max

from naturali.agents.models import Agent, Conversation, Message
from naturali.agents.services.kept_values import mask_message
from naturali.core import clock, sql
from naturali.core.access import access
from naturali.core.actor import Actor, Can
from naturali.core.crypto import digest
from naturali.core.db import Fields, save_fields
from naturali.core.errors import Conflict, Forbidden, Invalid
from naturali.core.models import NAME_LENGTH
from naturali.core.text import shorten
from naturali.projects.audit import record_event
from naturali.projects.masking import mask_in_project

MAX_UNANSWERED = 20
_ERASED = "erased:"


def create_conversation(*, actor: Actor, fields: Fields) -> Conversation:
    actor.require(Can.RUN)
    if actor.agent_ids is not None and not actor.agent_ids:
        raise Forbidden("The agents that this key was limited to have all been deleted.")
    conversation = Conversation(project_id=actor.project_id, agent_ids=sorted(actor.agent_ids or ()))
    return save_fields(conversation, _with_name_masked(actor, fields))


@transaction.atomic
def update_conversation(*, actor: Actor, conversation_id: str, fields: Fields) -> Conversation:
    conversation = access(Conversation, actor, conversation_id, Can.RUN, lock=True)
    return save_fields(conversation, _with_name_masked(actor, fields))


def _with_name_masked(actor: Actor, fields: Fields) -> Fields:
    """Applications name a conversation by its first message."""
    name = fields.get("name")
    if not name or (masked := mask_in_project(actor.project_id, name)) == name:
        return fields
    return {**fields, "name": shorten(masked, NAME_LENGTH)}


@transaction.atomic
def delete_conversation(*, actor: Actor, conversation_id: str) -> None:
    conversation = access(Conversation, actor, conversation_id, Can.MANAGE)
    record_event(actor, "conversation.deleted", conversation)
    if conversation.end_user:  # so that erasing still finds the turns from before it named them
        unnamed = conversation.generations.filter(end_user="")
        unnamed.update(end_user=conversation.end_user, tenant=conversation.tenant)
    conversation.delete()


def resolve_conversation(
    *, actor: Actor, agent: Agent, reference: str, end_user: str, tenant: str
) -> Conversation:
    """For a turn of `agent`: the conversation with this id of ours or of the caller's own, opened on first use."""
    actor.require(Can.RUN)
    conversation = find_by_reference(actor.project_id, reference)
    if conversation is None:
        conversation = open_by_reference(agent, reference, end_user=end_user, tenant=tenant)
    if not conversation.is_open_to(actor):
        raise Forbidden(
            "This conversation is another agent's. Give yours another id, or use a key for both agents."
        )
    return conversation


def open_by_reference(agent: Agent, reference: str, **fields: Any) -> Conversation:
    """Under the caller's own id. If another request has just opened it, that one is returned as it is."""
    named = Conversation.objects.exclude(external_id="")  # which lets SQLite use the partial index
    conversation, _ = named.get_or_create(
        project_id=agent.project_id, external_id=reference, defaults={**fields, "agent_ids": [agent.id]}
    )
    return conversation


def find_by_reference(project_id: str, reference: str) -> Conversation | None:
    """Among those of every agent, because a caller's own id is unique in the project."""
    # Excluding the empty id is what lets SQLite use the partial index.
    statement = """
        SELECT * FROM agents_conversation
        WHERE (project_id = %s AND id = %s) OR (project_id = %s AND external_id IN (%s, %s) AND NOT (external_id = ''))
    """
    ours, theirs = [reference], [reference, erased_reference(project_id, reference)]
    found = sql.rows(Conversation, statement, [project_id, *ours, project_id, *theirs])
    return min(found, key=lambda conversation: conversation.pk, default=None)


def erased_reference(project_id: str, reference: str) -> str:
    """What erasing leaves of an id that the caller chose, which may be a phone number: enough to know it again."""
    if reference.startswith(_ERASED):
        return reference
    return _ERASED + digest(f"{project_id} {reference}")


def is_erased(conversation: Conversation) -> bool:
    return conversation.external_id.startswith(_ERASED)


def join_conversation(conversation: Conversation, *, agent_id: str, end_user: str, tenant: str) -> None:
    """Note whose turn begins in it. Once one has named the customer, a later one that does not is theirs too."""
    changes: dict[str, Any] = {}
    if (conversation.end_user, conversation.tenant) != (end_user, tenant):
        changes.update(end_user=end_user, tenant=tenant)
    if agent_id not in conversation.agent_ids:
        changes["agent_ids"] = conversation.agent_ids = [*conversation.agent_ids, agent_id]
    if changes:
        Conversation.objects.filter(pk=conversation.pk).update(**changes)


def require_open(conversation: Conversation) -> None:
    if conversation.status == Conversation.Status.CLOSED:
        raise Conflict("This conversation is closed. Reopen it or start another.", code="CONVERSATION_CLOSED")


@transaction.atomic
def add_message(*, actor: Actor, conversation_id: str, role: str, content: str) -> Message:
    conversation = access(Conversation, actor, conversation_id, Can.RUN, related="project")
    require_open(conversation)
    if role not in Message.Role.values:
        raise Invalid("role is user or assistant.", field="role")
    return append_message(conversation, role, mask_message(conversation, role, content))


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
    statement = """
        SELECT * FROM agents_message WHERE CAST(project_id AS text) = %s AND conversation_id = %s
        ORDER BY position DESC LIMIT %s
    """
    latest = sql.rows(Message, statement, [conversation.project_id, conversation.pk, MAX_UNANSWERED])
    said = list(takewhile(lambda message: message.role == Message.Role.USER, latest))
    if not said:
        return []
    # A turn can also complete without a word.
    completed = conversation.generations.filter(status="completed").aggregate(at=Max("completed_at"))["at"]
    return [message.content for message in reversed(said) if not completed or message.created_at > completed]


@transaction.atomic(savepoint=False)
def append_message(conversation: Conversation, role: str, content: str) -> Message:
    """`content` has been masked."""
    # The update also locks the conversation, so that two writers cannot take one position.
    conversation.updated_at = clock.now()
    sql.update(conversation, ["updated_at"])
    statement = """
        SELECT position FROM agents_message WHERE CAST(project_id AS text) = %s AND conversation_id = %s
        ORDER BY position DESC LIMIT 1
    """
    last = max(sql.column(statement, [conversation.project_id, conversation.pk]), default=-1)
    message = Message(
        project_id=conversation.project_id,
        conversation=conversation,
        position=last + 1,
        role=role,
        content=content,
    )
    sql.insert(message)
    return message
