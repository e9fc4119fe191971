from django.http import HttpResponse
from django.template.defaultfilters import pluralize

from memory.forms.rules import MemoryRuleForm
from memory.models import MemoryRule, MemoryRuleRun
from memory.selectors import figures
from memory.selectors.rules import access_memory_rule, list_memory_rules, list_runs
from memory.selectors.stores import access_store
from memory.services.rules import (
    DryRun,
    create_memory_rule,
    delete_memory_rule,
    dry_run_memory_rule,
    retry_memory_rule,
    update_memory_rule,
)
from memory.views.page_frame import feeds_trail, rule_trail, store_frame
from naturali.api.slots import long_request
from naturali.core.actor import Can
from naturali.web.confirm import confirm
from naturali.web.forms import bind, service_errors
from naturali.web.guard import State, bind_edit, only_changed, state_of, write_state
from naturali.web.pages import PageRequest, action, is_htmx, page, paginate, redirect_to, render_page

Status = MemoryRuleRun.Status


@page()
def show_feeds(request: PageRequest, store_id: str) -> HttpResponse:
    store = access_store(request.actor, store_id)
    rules = list_memory_rules(request.actor, store_id=store_id).select_related("agent", "tool")
    found = paginate(request, figures.with_latest_error(rules))
    context = {"page": found, "yields": figures.recent_yields(found), **figures.agents_using(store)}
    return render_page(request, "memory/feeds.html", store_frame(request, store) | context)


@page()
def show_rule(request: PageRequest, rule_id: str) -> HttpResponse:
    rule = access_memory_rule(request.actor, rule_id)
    only_failed = request.GET.get("status") == Status.FAILED
    status = Status.FAILED if only_failed else ""
    # The turn is joined for one page of runs, and not for counting them all.
    runs = list_runs(request.actor, rule_id, status=status).select_related("generation")
    context = {
        "title": rule.handler_name,
        "breadcrumbs": feeds_trail(request, rule.store),
        "rule": rule,
        "recent": figures.recent_yields([rule]).get(rule_id),
        "page": paginate(request, runs),
        "status": status,
        "seen": write_state(_state(request, rule)),
        "failed_count": rule.runs.filter(status=Status.FAILED).count(),
    }
    return render_page(request, "memory/rule.html", context)


@page(Can.MANAGE)
def new_rule(request: PageRequest, store_id: str) -> HttpResponse:
    return _edit(request, MemoryRule(store=access_store(request.actor, store_id)), rule_id="")


@page(Can.MANAGE)
def edit_rule(request: PageRequest, rule_id: str) -> HttpResponse:
    return _edit(request, access_memory_rule(request.actor, rule_id), rule_id)


def _edit(request: PageRequest, rule: MemoryRule, rule_id: str) -> HttpResponse:
    # A dry run under htmx saves nothing and leaves the form as it is, so there is nothing to guard.
    if rule_id and not is_htmx(request):
        form = bind_edit(request, MemoryRuleForm, actor=request.actor, rule=rule)
    else:
        form = bind(request, MemoryRuleForm, actor=request.actor, rule=rule)
    trial = None
    if form.is_valid():
        with service_errors(form):
            if "dry_run" not in request.POST:
                saved = _save(request, form, rule.store_id, rule_id)
                return redirect_to(request, "memory:rule", saved.pk, message="Memory rule saved.")
            trial = _dry_run(request, form, rule.store_id, rule_id)
    title, breadcrumbs = "New memory rule", feeds_trail(request, rule.store)
    if rule_id:
        title, breadcrumbs = "Edit memory rule", rule_trail(request, rule)
    context = {
        "title": title,
        "subtitle": f"After each turn it proposes facts, and “{rule.store}” decides which to keep.",
        "breadcrumbs": breadcrumbs,
        "form": form,
        "trial": trial,
    }
    return render_page(request, "memory/rule_form.html", context, fragment="memory/_dry_run.html")


def _dry_run(request: PageRequest, form: MemoryRuleForm, store_id: str, rule_id: str) -> DryRun:
    with long_request():
        return dry_run_memory_rule(
            actor=request.actor,
            store_id=store_id,
            rule_id=rule_id,
            fields=form.rule_fields,
            generation_id=form.cleaned_data["generation"],
        )


def _save(request: PageRequest, form: MemoryRuleForm, store_id: str, rule_id: str) -> MemoryRule:
    if rule_id:
        return update_memory_rule(
            actor=request.actor, rule_id=rule_id, fields=only_changed(form, form.rule_fields)
        )
    return create_memory_rule(actor=request.actor, store_id=store_id, fields=form.rule_fields)


@action(Can.MANAGE)
def switch_rule(request: PageRequest, rule_id: str) -> HttpResponse:
    rule = access_memory_rule(request.actor, rule_id)
    enabled = request.POST.get("enabled") == "true"
    word = "on" if enabled else "off"

    def switch() -> HttpResponse:
        update_memory_rule(actor=request.actor, rule_id=rule_id, fields={"enabled": enabled})
        return redirect_to(request, "memory:rule", rule_id, message=f"Switched {word}.")

    if enabled == rule.enabled:
        return redirect_to(request, "memory:rule", rule_id, message=f"It is already {word}.")
    return confirm(
        request,
        switch,
        title=f"Switch this memory rule {word}?",
        consequence="It runs only while it is on.",
        submit=f"Switch {word}",
        breadcrumbs=rule_trail(request, rule),
        state=_state(request, rule),
        carry=["enabled"],
    )


def _state(request: PageRequest, rule: MemoryRule) -> State:
    return state_of(MemoryRuleForm(request.actor, rule))


@action(Can.MANAGE)
def retry_rule(request: PageRequest, rule_id: str) -> HttpResponse:
    generation_id = request.POST.get("generation", "")
    count = retry_memory_rule(actor=request.actor, rule_id=rule_id, generation_id=generation_id)
    return redirect_to(
        request, "memory:rule", rule_id, message=f"{count:,} turn{pluralize(count)} will be read again."
    )


@page(Can.MANAGE)
def delete_rule(request: PageRequest, rule_id: str) -> HttpResponse:
    def delete() -> HttpResponse:
        delete_memory_rule(actor=request.actor, rule_id=rule_id)
        return redirect_to(request, "memory:rules", rule.store_id, message="Memory rule deleted.")

    rule = access_memory_rule(request.actor, rule_id)
    return confirm(
        request,
        delete,
        title="Delete this memory rule?",
        consequence="The memories that it wrote stay. To be rid of them too, undo its writes first.",
        state=_state(request, rule),
        breadcrumbs=rule_trail(request, rule),
    )
