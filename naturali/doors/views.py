from datetime import datetime
from typing import Any

from django.http import HttpResponse
from django.views.decorators.cache import never_cache
from django_htmx.http import HttpResponseClientRefresh

from naturali.agents.models import Agent
from naturali.agents.services.agents import create_agent
from naturali.core.access import access, visible
from naturali.core.actor import Can
from naturali.doors.forms import FirstAgentForm, TranscriptsForm
from naturali.doors.imports.sample import Sample, sample_of
from naturali.doors.imports.tally import COUNTS, Tally
from naturali.doors.models import Upload, UploadedRow
from naturali.doors.services import uploads
from naturali.masking.masker import Masker
from naturali.turns.masking import mask_messages
from naturali.web import pages
from naturali.web.forms import bind, named_choices, service_errors
from naturali.web.pages import PageRequest, action, page
from wiki.models import Page
from wiki.selectors.imports import imports_miss_tools
from wiki.selectors.rules import visible_rules

Status = Upload.Status
RECENT_UPLOADS = 5
MOST_PROBLEMS = 200


@page(Can.MANAGE)
def upload(request: PageRequest) -> HttpResponse:
    agents = named_choices(visible(Agent, request.actor))
    if not agents:
        return _name_the_agent(request)
    form = bind(request, TranscriptsForm, initial={"agent": request.GET.get("agent")})
    form.offer("agent", agents)
    if file := form.settled_file():
        with service_errors(form):
            started = uploads.start_upload(
                actor=request.actor,
                agent_id=form.cleaned_data["agent"],
                filename=file.name,
                text=file.text,
                extract=form.cleaned_data["extract"],
            )
            return pages.redirect_to(request, "transcripts:progress", started.id)
    recent = visible(Upload, request.actor).exclude(status=Status.CANCELLED).defer("problems")
    return pages.render_form(
        request,
        form,
        "Import transcripts",
        template="doors/imports/upload.html",
        subtitle="Bring in an agent’s past conversations, then try rules on them. Nothing is sent or held.",
        submit="Preview",
        breadcrumbs=[pages.crumb(request, "Traces", "traces:list")],
        recent=recent.order_by("-created_at")[:RECENT_UPLOADS],
    )


def _name_the_agent(request: PageRequest) -> HttpResponse:
    form = bind(request, FirstAgentForm)
    if form.is_valid():
        with service_errors(form):
            create_agent(actor=request.actor, fields=form.cleaned_data)
            return pages.redirect_to(request, "transcripts:upload")
    subtitle = "First, name the agent that held these conversations."
    return pages.render_form(request, form, "Import transcripts", subtitle=subtitle, submit="Continue")


@never_cache  # so that Back shows how it stands now, and not a preview that has been acted on
@page(Can.MANAGE)
def progress(request: PageRequest, upload_id: str) -> HttpResponse:
    """One address for the check, the preview, the progress and the result."""
    upload = access(Upload, request.actor, upload_id)
    left = upload.rows.count()
    context: dict[str, Any] = {
        "title": upload.filename,
        "breadcrumbs": [pages.crumb(request, "Import transcripts", "transcripts:upload")],
        "upload": upload,
    }
    if upload.status == Status.CHECKING or (upload.status == Status.CONFIRMED and left):
        context["done"] = upload.checked if upload.status == Status.CHECKING else upload.total - left
        return pages.render_page(
            request, "doors/imports/progress.html", context, fragment="doors/imports/_progress.html"
        )
    if pages.is_htmx(request):  # the work that it was watching is done
        return HttpResponseClientRefresh()
    if upload.status == Status.CANCELLED:
        return pages.render_page(request, "doors/imports/cancelled.html", context)
    context["problems"] = sorted(upload.problems, key=lambda each: each["line"])[:MOST_PROBLEMS]
    if upload.status == Status.PREVIEW:
        return pages.render_page(request, "doors/imports/preview.html", context | _preview(upload))
    return pages.render_page(request, "doors/imports/result.html", context | _result(request, upload))


def _preview(upload: Upload) -> dict[str, Any]:
    summary, first = upload.summary, upload.rows.order_by("pk").first()
    calls = sorted(summary["tool_calls"].items(), key=lambda each: (-each[1], each[0]))
    return {
        "summary": summary,
        "tally": Tally(**upload.forecast),
        "calls": calls,
        "call_count": sum(count for _, count in calls),
        "dates": [datetime.fromisoformat(time) for time in (summary["first_at"], summary["last_at"]) if time],
        "first": first,
        "sample": _masked_sample(upload, first) if first else None,
    }


def _masked_sample(upload: Upload, row: UploadedRow) -> Sample:
    masker = Masker(upload.project_id, upload.project.masked_kinds)
    return sample_of(mask_messages(masker, row.recorded["messages"]))


def _result(request: PageRequest, upload: Upload) -> dict[str, Any]:
    return {
        "tally": Tally(**{name: getattr(upload, name) for name in COUNTS}),
        "has_rules": visible_rules(request.actor).filter(status=Page.Status.ACTIVE).exists(),
        "imports_miss_tools": imports_miss_tools(request.actor),
    }


@action(Can.MANAGE)
def confirm(request: PageRequest, upload_id: str) -> HttpResponse:
    uploads.confirm_upload(actor=request.actor, upload_id=upload_id)
    return pages.redirect_to(request, "transcripts:progress", upload_id)


@action(Can.MANAGE)
def cancel(request: PageRequest, upload_id: str) -> HttpResponse:
    if uploads.cancel_upload(actor=request.actor, upload_id=upload_id).status == Status.CONFIRMED:
        return pages.redirect_to(request, "transcripts:progress", upload_id)
    return pages.redirect_to(request, "transcripts:upload", message="Cancelled. Nothing was imported.")
