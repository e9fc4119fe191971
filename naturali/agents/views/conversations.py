from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpResponse

from naturali.agents.models import Conversation, Message
from naturali.agents.services import conversations
from naturali.agents.views.timeline import build_timeline
from naturali.core.access import access, visible
from naturali.core.actor import Can
from naturali.core.search import every_word
from naturali.web.confirm import confirm
from naturali.web.pages import PageRequest, action, crumb, page, paginate, redirect_to, render_page


@page()
def list_conversations(request: PageRequest) -> HttpResponse:
    shown = paginate(request, _with_summaries(_matching(request)).order_by("-created_at"))
    return render_page(request, "agents/conversations.html", {"title": "Conversations", "page": shown})


def _matching(request: PageRequest) -> QuerySet[Conversation]:
    found = every_word(request.GET.get("q", ""), "name", "end_user", "tenant", "external_id")
    rows = visible(Conversation, request.actor).filter(found)
    if status := request.GET.get("status"):
        rows = rows.filter(status=status)
    return rows


def _with_summaries(rows: QuerySet[Conversation]) -> QuerySet[Conversation]:
    """Subqueries and not joins, so that only the rows of one page are summarised."""
    said = Message.objects.filter(conversation=OuterRef("pk"))
    return rows.annotate(
        opening=Subquery(said.filter(role=Message.Role.USER).values("content")[:1]),
        message_count=Subquery(said.order_by().values("conversation").annotate(n=Count("pk")).values("n")),
    )


@page()
def show_conversation(request: PageRequest, conversation_id: str) -> HttpResponse:
    conversation = access(Conversation, request.actor, conversation_id)
    context = {
        "title": _title(conversation),
        "breadcrumbs": [crumb(request, "Conversations", "agents:conversations")],
        "conversation": conversation,
        "entries": build_timeline(conversation),
    }
    return render_page(request, "agents/conversation.html", context)


@action(Can.RUN)
def set_status(request: PageRequest, conversation_id: str) -> HttpResponse:
    fields = {"status": request.POST.get("status", "")}
    conversations.update_conversation(actor=request.actor, conversation_id=conversation_id, fields=fields)
    return redirect_to(request, "agents:conversation", conversation_id)


@page(Can.MANAGE)
def delete_conversation(request: PageRequest, conversation_id: str) -> HttpResponse:
    conversation = access(Conversation, request.actor, conversation_id)

    def delete() -> HttpResponse:
        conversations.delete_conversation(actor=request.actor, conversation_id=conversation_id)
        return redirect_to(request, "agents:conversations", message="Conversation deleted.")

    return confirm(
        request,
        delete,
        title="Delete this conversation?",
        consequence="Its traces and memories stay. To remove those too, erase the customer under Settings.",
        breadcrumbs=[crumb(request, _title(conversation), "agents:conversation", conversation_id)],
    )


def _title(conversation: Conversation) -> str:
    whose = f" with {conversation.end_user}" if conversation.end_user else ""
    return conversation.name or f"Conversation{whose}"
