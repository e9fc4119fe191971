from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from memory.forms.transfer import ImportForm
from memory.selectors.stores import access_store
from memory.services import transfer
from memory.views.page_frame import trail
from naturali.api.slots import long_request
from naturali.core.actor import Can
from naturali.web.forms import bind, service_errors
from naturali.web.pages import PageRequest, page, redirect_to, render_form


@page()
def export_store(request: PageRequest, store_id: str) -> StreamingHttpResponse:
    name = slugify(access_store(request.actor, store_id).name, allow_unicode=True) or "memories"
    return StreamingHttpResponse(
        transfer.export_store(request.actor, store_id),
        content_type="application/x-ndjson",
        headers={"Content-Disposition": content_disposition_header(True, f"{name}.ndjson")},
    )


@page(Can.MANAGE)
def import_store(request: PageRequest, store_id: str) -> HttpResponse:
    store = access_store(request.actor, store_id)
    form = bind(request, ImportForm)
    if file := form.settled_file():
        with service_errors(form), long_request():
            imported = transfer.import_store(actor=request.actor, store_id=store_id, text=file.text)
            return redirect_to(request, "memory:store", store_id, message=_summary(imported))
    return render_form(
        request,
        form,
        "Import memories",
        template="components/upload_page.html",
        subtitle="Each line is an ordinary write, so what the store already knows is skipped.",
        submit="Import",
        breadcrumbs=trail(request, store),
    )


def _summary(imported: transfer.Imported) -> str:
    counts = [
        f"{imported.created:,} new",
        f"{imported.superseded:,} replaced",
        f"{imported.skipped:,} already known",
    ]
    if imported.ignored:
        counts.append(f"{imported.ignored:,} left out as retired")
    return f"Imported: {', '.join(counts)}."
