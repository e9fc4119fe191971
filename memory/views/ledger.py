"""The ledger, and undoing what one rule or one turn added to it."""

from django.http import HttpResponse

from memory.forms.filters import LedgerFilterForm, chosen_filters
from memory.selectors.ledger import list_assertions, with_turns
from memory.selectors.rules import access_memory_rule, rule_names
from memory.selectors.stores import access_store
from memory.services import undo
from memory.views.page_frame import rule_trail, store_frame
from naturali.core.actor import Can
from naturali.turns.selectors import access_generation
from naturali.web.confirm import confirm
from naturali.web.pages import PageRequest, crumb, page, paginate, redirect_to, render_page

_EFFECT = (
    "The memories that only {0} stated are retracted, and those that they replaced come back. "
    "This cannot be reversed."
)


@page()
def show_ledger(request: PageRequest, store_id: str) -> HttpResponse:
    store = access_store(request.actor, store_id)
    filter_form = LedgerFilterForm(request.GET)
    filters = chosen_filters(filter_form)
    context = {
        "page": paginate(request, with_turns(list_assertions(request.actor, store_id, **filters))),
        "filter_form": filter_form,
        "filters": filters,
        "rule_names": rule_names(store),
    }
    return render_page(request, "memory/ledger.html", store_frame(request, store) | context)


@page(Can.MANAGE)
def undo_rule(request: PageRequest, rule_id: str) -> HttpResponse:
    def proceed() -> HttpResponse:
        undone = undo.undo_rule(actor=request.actor, rule_id=rule_id)
        return redirect_to(request, "memory:rule", rule_id, message=_receipt(undone))

    rule = access_memory_rule(request.actor, rule_id)
    consequence = _EFFECT.format("this rule")
    if rule.enabled:
        consequence += " The rule stays on, and goes on writing."
    return confirm(
        request,
        proceed,
        title="Undo everything that this rule wrote?",
        consequence=consequence,
        submit="Undo its writes",
        breadcrumbs=rule_trail(request, rule),
    )


@page(Can.MANAGE)
def undo_turn(request: PageRequest, generation_id: str) -> HttpResponse:
    def proceed() -> HttpResponse:
        undone = undo.undo_turn(actor=request.actor, generation_id=generation_id)
        return redirect_to(request, "traces:detail", turn.trace_id, message=_receipt(undone))

    turn = access_generation(request.actor, generation_id)
    return confirm(
        request,
        proceed,
        title="Undo everything that this turn wrote to memory?",
        consequence=_EFFECT.format("this turn"),
        submit="Undo its writes",
        breadcrumbs=[
            crumb(request, "Traces", "traces:list"),
            crumb(request, turn.agent_name, "traces:detail", turn.trace_id),
        ],
    )


def _receipt(undone: undo.Undone) -> str:
    counts = [f"{undone.retracted:,} retracted", f"{undone.restored:,} restored"]
    if undone.kept:
        counts.append(f"{undone.kept:,} kept because others stated them too")
    return f"Undone: {', '.join(counts)}."
