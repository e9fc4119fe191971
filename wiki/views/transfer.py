from dataclasses import replace
from typing import Any

from django.http import HttpResponse
from django.template.defaultfilters import pluralize

from naturali.core.actor import Can
from naturali.core.errors import Invalid
from naturali.core.field_diffs import diff_field
from naturali.web.forms import bind
from naturali.web.pages import PageRequest, crumb, page, redirect_to, render_form, render_page
from wiki.engine.rule_words import describe_check, describe_mode, describe_scope
from wiki.engine.spec import GATING_MODES
from wiki.forms.transfer import ImportForm
from wiki.parsing.prose import NO_TRIGGER
from wiki.parsing.reading import Parsed
from wiki.planning.plan import Step
from wiki.selectors.scopes import agent_names
from wiki.selectors.tools import project_tools
from wiki.services.import_plans import Import, Planned
from wiki.services.importing import Choices, import_rules
from wiki.transfer.exporting import Export, export_rules
from wiki.transfer.files import SkippedLine
from wiki.transfer.sections import HEADING
from wiki.transfer.shown import pack, unpack
from wiki.trials.changes import Compared, backtest_steps
from wiki.views.readings import say_reading

YAML = "application/yaml"
MOST_SKIPPED_SHOWN = 1000  # rows of the table


def yaml_download(export: Export) -> HttpResponse:
    headers = {"Content-Disposition": 'attachment; filename="rules.yaml"'}
    if export.warnings:
        headers["Naturali-Warning"] = " ".join(export.warnings)
    return HttpResponse(export.text, content_type=f"{YAML}; charset=utf-8", headers=headers)


@page(methods=("GET", "HEAD"))
def export_file(request: PageRequest) -> HttpResponse:
    return yaml_download(export_rules(request.actor))


@page(Can.MANAGE)
def import_file(request: PageRequest) -> HttpResponse:
    form = bind(request, ImportForm, actor=request.actor)
    if form.is_valid():
        try:
            if "confirm" in request.POST and not form.awaits_a_look:
                return _confirm(request, form)
            return _preview(request, form)
        except Invalid as error:
            at_fault = "file" if form.text_file else "content"
            form.add_error(at_fault, error.message)
    return render_form(
        request,
        form,
        "Import rules",
        template="components/upload_page.html",
        subtitle="Bring in a policy you already have. You will see each rule before anything is saved.",
        submit="Preview",
        breadcrumbs=[crumb(request, "Rules", "wiki:rules")],
    )


def _run(request: PageRequest, form: ImportForm, **options: Any) -> Import:
    values = form.cleaned_data
    return import_rules(
        actor=request.actor,
        filename=values["filename"],
        content=values["content"],
        space_id=values["space"],
        include_retired=values["include_retired"],
        **options,
    )


def _confirm(request: PageRequest, form: ImportForm) -> HttpResponse:
    keep = _positions(request, "keep")
    choices = Choices(
        keep, _positions(request, "enforce"), _positions(request, "note"), _shown_readings(request)
    )
    done = _run(request, form, choices=choices)
    updated = sum(rule.is_an_update for rule in done.rules)
    added = len(done.rules) - updated
    message = f"Imported {added:,} rule{pluralize(added)}"
    if notes := len(done.notes):
        message += f" and {notes:,} note{pluralize(notes)}"
    if lists := len(done.lists):
        message += f", with {lists:,} list{pluralize(lists)}"
    message += "."
    if updated and not (added or notes or lists):
        message = ""
    if updated:
        message = f"{message} Updated {updated:,} rule{pluralize(updated)}.".lstrip()
    if missed := len(keep) - len(done.rules):
        message += f" {missed:,} could not be added: preview the file again to see why."
    return redirect_to(request, "wiki:rules", message=message)


def _shown_readings(request: PageRequest) -> dict[int, Parsed] | None:
    """None if the form is not a preview's."""
    if "previewed" not in request.POST:
        return None
    posted = {
        position: request.POST.get(f"reading-{position}", "") for position in _positions(request, "keep")
    }
    return {position: reading for position, packed in posted.items() for reading in unpack(packed)}


def _positions(request: PageRequest, name: str) -> set[int]:
    ticked = request.POST.getlist(name)
    return {int(value) for value in ticked if value.isdecimal() and len(value) < 10}


def _preview(request: PageRequest, form: ImportForm) -> HttpResponse:
    plan = _run(request, form, dry_run=True)
    noted = {line for note in plan.notes for line in note.reference.lines}
    left_out = [each for each in plan.file.skipped if each.line not in noted and each.reason != HEADING]
    runs = _runs(left_out)
    agents = agent_names(request.actor, [rule.spec.scope.agent_id for rule in plan.rules])
    updates = [(rule, rule.step) for rule in plan.rules if rule.step and rule.is_an_update]
    backtests = backtest_steps(request.project.pk, [step for _, step in updates])
    context = {
        "title": f"Preview of {form.cleaned_data['filename'] or 'the pasted text'}",
        "breadcrumbs": [crumb(request, "Rules", "wiki:rules"), crumb(request, "Import", "wiki:rule-import")],
        "form": form,
        "values": form.cleaned_data,
        "rules": [_row(rule, agents) for rule in plan.rules if not rule.is_an_update],
        "updates": [_update_row(rule, step, backtests.get(step.key)) for rule, step in updates],
        "notes": plan.notes,
        "lists": plan.lists,
        "knows_tools": bool(project_tools(request.project.pk)),
        "skipped": runs[:MOST_SKIPPED_SHOWN],
        "has_more_skipped": len(runs) > MOST_SKIPPED_SHOWN,
        "retired_count": plan.retired_count,
        "skipped_count": len(left_out),
    }
    return render_page(request, "wiki/transfer/preview.html", context)


def _own_title(rule: Planned) -> str:
    """Empty where it only repeats how the action opens."""
    title = (rule.candidate.fields["title"] or "").rstrip(".… ")
    return "" if " ".join(rule.spec.action.split()).startswith(title) else title


def _row(rule: Planned, agents: dict[str, str]) -> dict[str, Any]:
    spec, reading = rule.spec, rule.candidate.reading
    row = {
        "heading": reading.heading,
        "plan": rule,
        "title": _own_title(rule),
        # "On every turn" is already shown, and most lines of a policy would repeat this warning.
        "warnings": [warning for warning in rule.candidate.warnings if warning != NO_TRIGGER],
        "when": spec.trigger.describe(),
    }
    if spec.check:
        row["check"] = describe_check(spec.check)
    if spec.scope.to_json():
        row["scope"] = describe_scope(spec.scope, agents.get(spec.scope.agent_id, ""))
    if spec.mode != "instruct":
        row["effect"] = describe_mode(spec)
    if reading.suggested_mode and spec.mode not in GATING_MODES:
        row["suggestion"] = describe_mode(spec, reading.suggested_mode)
    if rule.alternatives or reading.tally:
        row["readings"] = [_option(each, is_first=each is rule) for each in [rule, *rule.alternatives]]
    modes = {each.suggested_mode for each in reading.readings} - {None}
    if modes - {reading.suggested_mode} and spec.mode not in GATING_MODES:
        row["suggestion"] = "Calls are stopped or held, as the reading that you pick says."
    return row


def _update_row(rule: Planned, step: Step, backtest: Compared | None) -> dict[str, Any]:
    has_turns = backtest and any(each and each.turns for each in backtest)
    lines = [line for each in step.differences for line in diff_field(*each)]
    return {"plan": rule, "step": step, "lines": lines, "backtest": has_turns and backtest}


def _option(rule: Planned, *, is_first: bool) -> dict[str, Any]:
    reading = rule.candidate.reading
    return {
        "said": say_reading(rule.spec, reading),
        "packed": pack([replace(reading, is_picked=not is_first)]),
    }


def _runs(left_out: list[SkippedLine]) -> list[dict[str, Any]]:
    """Neighbouring lines that were skipped for one reason, as one row."""
    runs: list[list[SkippedLine]] = []
    for skipped in left_out:
        if runs and _continues(runs[-1][-1], skipped):
            runs[-1].append(skipped)
        else:
            runs.append([skipped])
    return [{"first": run[0], "last": run[-1], "text": "\n".join(each.text for each in run)} for run in runs]


def _continues(previous: SkippedLine, skipped: SkippedLine) -> bool:
    return skipped.line == previous.line + 1 and skipped.reason == previous.reason
