from django.http import HttpResponse
from django_htmx.http import HTMX_STOP_POLLING

from naturali.agents.models import Agent
from naturali.core.access import access, visible
from naturali.core.actor import Can
from naturali.doors.forms import TranscriptsForm
from naturali.doors.models import Upload
from naturali.doors.services.uploads import start_upload
from naturali.web import pages
from naturali.web.forms import bind, named_choices, service_errors
from naturali.web.pages import PageRequest, page
from wiki.selectors.imports import imports_miss_tools


@page(Can.MANAGE)
def upload(request: PageRequest) -> HttpResponse:
    form = bind(request, TranscriptsForm, initial={"agent": request.GET.get("agent")})
    agents = named_choices(visible(Agent, request.actor))
    form.offer("agent", agents)
    if file := form.settled_file():
        with service_errors(form):
            started = start_upload(
                actor=request.actor,
                agent_id=form.cleaned_data["agent"],
                filename=file.name,
                text=file.text,
                extract=form.cleaned_data["extract"],
            )
            return pages.redirect_to(request, "transcripts:progress", started.id)
    template = "components/upload_page.html" if agents else "doors/imports/no_agent.html"
    return pages.render_form(
        request,
        form,
        "Import transcripts",
        template=template,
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
    status = None
    if request.htmx and not left:
        status = HTMX_STOP_POLLING
    return pages.render_page(
        request,
        "doors/imports/progress.html",
        context,
        fragment="doors/imports/_progress.html",
        status=status,
    )
