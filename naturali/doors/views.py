from django import forms
from django.http import HttpResponse
from django_htmx.http import HTMX_STOP_POLLING

from naturali.agents.models import Agent
from naturali.core.access import access, visible
from naturali.core.actor import Can
from naturali.core.errors import TooLarge
from naturali.doors.models import Upload
from naturali.doors.services import start_upload
from naturali.web import pages
from naturali.web.forms import Form, SwitchField, bind, named_choices, service_errors
from naturali.web.pages import PageRequest, page
from wiki.selectors.imports import imports_miss_tools

MAX_UPLOAD_MB = 100


class UploadForm(Form):
    content = forms.FileField(
        label="File",
        help_text='JSON Lines or a JSON array of conversations in OpenAI’s chat format: {"id": …, "messages": […]}.',
    )
    agent = forms.ChoiceField(help_text="The agent that held these conversations.")
    extract = SwitchField(
        label="Let memory rules read them", help_text="This may call a model for every turn."
    )


@page(Can.MANAGE)
def upload(request: PageRequest) -> HttpResponse:
    form = bind(request, UploadForm, initial={"agent": request.GET.get("agent")})
    agents = named_choices(visible(Agent, request.actor))
    form.offer("agent", agents)
    if form.is_valid():
        with service_errors(form):
            file, agent_id, extract = (form.cleaned_data[name] for name in ("content", "agent", "extract"))
            if file.size > MAX_UPLOAD_MB * 2**20:
                message = (
                    f"This file is over {MAX_UPLOAD_MB} MB. Split it, or use “naturali import-transcripts”."
                )
                raise TooLarge(message, field="content")
            started = start_upload(
                actor=request.actor, agent_id=agent_id, filename=file.name, data=file.read(), extract=extract
            )
            return pages.redirect_to(request, "transcripts:progress", started.id)
    return pages.render_form(
        request,
        form,
        "Import transcripts",
        template="components/form_page.html" if agents else "doors/imports/no_agent.html",
        subtitle="Bring in an agent’s past conversations, then try rules on them. Nothing is sent or held.",
        submit="Import",
        breadcrumbs=[pages.crumb(request, "Traces", "traces:list")],
    )


@page(Can.MANAGE)
def progress(request: PageRequest, upload_id: str) -> HttpResponse:
    upload = access(Upload, request.actor, upload_id)
    left = upload.rows.count()
    context = {
        "title": upload.filename,
        "breadcrumbs": [pages.crumb(request, "Import transcripts", "transcripts:upload")],
        "upload": upload,
        "left": left,
        "done": upload.total - left,
        "imports_miss_tools": not left and imports_miss_tools(request.actor),
        "problems": sorted(upload.problems, key=lambda each: each["line"]),
    }
    status = HTMX_STOP_POLLING if request.htmx and not left else None
    return pages.render_page(
        request,
        "doors/imports/progress.html",
        context,
        fragment="doors/imports/_progress.html",
        status=status,
    )
