"""Making a project's rules what a file says, whole or not at all."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from uuid import uuid4

from django.db import transaction

from naturali.core.access import visible
from naturali.core.actor import Actor, Can
from naturali.core.errors import Conflict, Forbidden, Invalid
from wiki.engine.list_words import warn_of_empty_lists
from wiki.engine.name_lists import NameList, title_key
from wiki.engine.named_tools import warn_of_unknown_tools
from wiki.engine.spec import RuleSpec
from wiki.models import NamedList, ProceduralRule, Revision, RuleSetVersion
from wiki.planning.plan import CREATED, RETIRED, UPDATED, Problem, Step, make_plan
from wiki.planning.sides import ACTIVE, Held, Wanted
from wiki.selectors.held import foreign_rule_ids, held_rules
from wiki.selectors.rules import find_duplicate
from wiki.selectors.tools import project_tools
from wiki.services.drafts import prepare_rule, warn_of_reviewers
from wiki.services.fitting import Fitter
from wiki.services.lists import create_list, update_list
from wiki.services.rules import MAX_CORE_RULES, require_rank, touch_rules
from wiki.services.steps import StepWriter, list_in_order, mark_as_applied
from wiki.transfer.checking import check_file
from wiki.transfer.entries import ListEntry
from wiki.transfer.files import read_code

PROBLEMS_IN_A_MESSAGE = 10

StoredLists = Mapping[tuple[str, ...], NamedList]  # by `title_key`


@dataclass(frozen=True, slots=True)
class ListStep:
    entry: ListEntry
    stored: NamedList | None
    is_drifted: bool  # the file would undo an edit that was made here

    @property
    def names_before(self) -> list[str]:
        return self.stored.names if self.stored else []

    @property
    def is_a_change(self) -> bool:
        return self.stored is None or self.stored.names != self.entry.names


@dataclass(slots=True)
class Application:
    fitter: Fitter
    held: list[Held]
    steps: list[Step]
    lists: list[ListStep]
    skipped: list[Problem]
    ids: dict[str, str] = field(default_factory=dict)  # by key, once the rules are saved

    @property
    def changes(self) -> list[Step]:
        return [step for step in self.steps if step.action in (CREATED, UPDATED, RETIRED)]

    @property
    def drifted_names(self) -> list[str]:
        rules = [step.key for step in self.steps if step.drift]
        return rules + [f"the list “{each.entry.title}”" for each in self.lists if each.is_drifted]


def apply_rules(
    *, actor: Actor, content: str, prune: bool = False, dry_run: bool = False, fail_on_drift: bool = False
) -> Application:
    """The plan is made before the lock is taken, and again under it only if somebody wrote meanwhile."""
    actor.require(Can.MANAGE)
    version = RuleSetVersion.objects.filter(key=actor.project_id)
    token = version.values_list("token", flat=True).first()
    plan = _plan(actor, content, prune=prune, fail_on_drift=fail_on_drift)
    if dry_run:
        return plan
    with transaction.atomic():
        if not version.filter(token=token or "").update(token=uuid4().hex):
            touch_rules(actor.project_id)
            plan = _plan(actor, content, prune=prune, fail_on_drift=fail_on_drift)
        _write(actor, plan)
    return plan


def _plan(actor: Actor, content: str, *, prune: bool, fail_on_drift: bool) -> Application:
    tools = project_tools(actor.project_id)
    file = read_code(content, tools)
    stored_lists = {title_key(each.title): each for each in visible(NamedList, actor)}
    lists = _plan_lists(stored_lists, file.lists)
    lists_after = _lists_after(stored_lists, file.lists)
    report = check_file(file, lists_after)
    fitter, held, wanted = Fitter(actor, file), held_rules(actor), []
    for candidate in file.candidates:
        line, key = candidate.lines.start, candidate.notes.get("key", "")
        try:
            spec = prepare_rule(actor, fitter.fields(candidate)).with_lists(lists_after)
        except Invalid as error:
            report.invalid.append(Problem(line, key, error.message))
            continue
        entry = fitter.wanted(candidate, spec)
        entry.cases = entry.cases or []
        entry.warnings += [*candidate.warnings, *warn_of_empty_lists(spec), *warn_of_reviewers(actor, spec)]
        entry.warnings += warn_of_unknown_tools(entry.fields, [tool.name for tool in tools]) if tools else []
        entry.warnings += [doubt.message for doubt in report.doubts if doubt.line == line]
        wanted.append(entry)
    _refuse(report.problems, is_invalid=bool(report.invalid))
    steps = make_plan(wanted, held, prune=prune, foreign_ids=foreign_rule_ids(actor))
    _refuse(list(_find_problems(actor, steps, held)), is_invalid=True)
    plan = Application(fitter, held, steps, lists, report.skipped)
    if fail_on_drift and (drifted := plan.drifted_names):
        message = (
            f"The file would undo what was done in this project: {', '.join(drifted)}. Nothing was changed."
        )
        raise Conflict(message, code="RULES_DRIFTED", drifted=drifted)
    return plan


def _find_problems(actor: Actor, steps: Sequence[Step], held: Sequence[Held]) -> Iterator[Problem]:
    """What stands in the way in this project, though the file is sound."""
    core_rules = core_rules_after(steps, held)
    for step in steps:
        if step.wanted is None or step.action not in (CREATED, UPDATED):
            continue
        messages = [
            f"It is linked to {name}, which is neither here nor in the file." for name in step.lost_links
        ]
        messages += refusals_of(actor, step, step.wanted, core_rules)
        yield from (Problem(step.wanted.line, step.key, message) for message in messages)


def refusals_of(actor: Actor, step: Step, wanted: Wanted, core_rules: int) -> Iterator[str]:
    spec, held = wanted.spec, step.current
    try:
        for each in [spec, held.spec] if held else [spec]:
            require_rank(actor, each.scope.is_global, each.tier)
    except Forbidden as error:
        yield error.message
    if step.fields["status"] != ACTIVE:
        return
    if twin := step.twin or _global_twin(actor, spec):
        yield f"An active rule with this scope already has this trigger, action and check: “{twin}”."
    if spec.tier == "core" and core_rules > MAX_CORE_RULES:
        yield f"At most {MAX_CORE_RULES} core rules can be active."


def _global_twin(actor: Actor, spec: RuleSpec) -> str:
    twin = find_duplicate(actor.project_id, spec) if spec.scope.is_global else None
    return twin.title if twin and twin.project_id != actor.project_id else ""


def core_rules_after(steps: Sequence[Step], held: Sequence[Held]) -> int:
    """Of the project's own, or of the global ones: whichever are more."""
    stepped = {step.held.id for step in steps if step.held}
    rules = [rule.fields for rule in held if rule.id not in stepped] + [step.fields for step in steps]
    core = [rule for rule in rules if rule["tier"] == "core" and rule["status"] == ACTIVE]
    ours = sum(not rule["scope"].get("global") for rule in core)
    elsewhere = ProceduralRule.objects.filter(is_global=True, tier="core", status=ACTIVE)
    if len(core) == ours:
        return ours
    return max(ours, len(core) - ours + elsewhere.exclude(pk__in=[rule.id for rule in held]).count())


def _refuse(problems: Sequence[Problem], *, is_invalid: bool) -> None:
    problems = list(dict.fromkeys(problems))
    if not problems:
        return
    lines = [str(problem) for problem in problems[:PROBLEMS_IN_A_MESSAGE]]
    if more := len(problems) - len(lines):
        lines.append(f"And {more:,} more.")
    raise Invalid(
        "\n".join(["Nothing was changed.", *lines]),
        code="" if is_invalid else "CASE_FAILED",
        field="content",
        problems=[problem._asdict() for problem in problems],
    )


def _plan_lists(stored: StoredLists, entries: Sequence[ListEntry]) -> list[ListStep]:
    steps = []
    for entry in entries:
        step = ListStep(entry, stored.get(title_key(entry.title)), is_drifted=False)
        if step.stored and step.is_a_change:
            step = replace(step, is_drifted=_undoes_an_edit(step.stored, set(entry.names)))
        steps.append(step)
    return steps


def _undoes_an_edit(stored: NamedList, wanted: set[str]) -> bool:
    """Edits count from the last apply, or else from the version that is nearest to the file, as a rule's do."""
    revisions = Revision.objects.filter(page=stored).order_by("-version")
    if stored.applied_revision_id:
        revisions = revisions.filter(pk=stored.applied_revision_id)
    now = set(stored.names)
    versions = (set(body.splitlines()) for body in revisions.values_list("body", flat=True).iterator())
    start = min(versions, key=lambda names: len(names ^ wanted), default=now)
    return bool((start ^ now) & (now ^ wanted))


def _lists_after(stored: StoredLists, entries: Sequence[ListEntry]) -> list[NameList]:
    lists = {key: each.for_rules for key, each in stored.items()}
    lists |= {title_key(each.title): replace(each.for_rules, id=each.title) for each in entries}
    return list(lists.values())


def _write(actor: Actor, plan: Application) -> None:
    list_ids = [_write_list(actor, step) for step in plan.lists]  # first, so that no rule lacks its names
    writer = StepWriter(actor, plan.fitter, plan.steps, plan.held)
    for step in plan.steps:
        writer.write(step)
    plan.ids = writer.ids
    in_the_file = [writer.ids[step.key] for step in plan.steps if step.wanted]
    retired = [writer.ids[step.key] for step in plan.steps if step.action == RETIRED]
    mark_as_applied([*in_the_file, *retired, *list_ids])
    list_in_order(in_the_file)


def _write_list(actor: Actor, step: ListStep) -> str:
    if step.stored is None:
        return create_list(actor=actor, fields={"title": step.entry.title, "names": step.entry.names}).pk
    if step.is_a_change:
        update_list(actor=actor, list_id=step.stored.pk, fields={"names": step.entry.names})
    return step.stored.pk
