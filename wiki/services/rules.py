"""Every write to a procedural rule. `fields` are the API's, and never hold the source."""

from dataclasses import asdict, replace
from typing import Any
from uuid import uuid4

from django.db import transaction

from naturali.core.actor import Actor, Can
from naturali.core.db import Fields
from naturali.core.errors import Conflict, Forbidden
from naturali.core.hooks import all_hooks
from naturali.jobs.outbox import enqueue
from naturali.projects.audit import record_event
from naturali.projects.models import AuditEvent
from naturali.turns.erasing_parts import replace_in_instructions
from wiki.cases.masking import names_in
from wiki.engine.list_words import warn_of_empty_lists
from wiki.engine.spec import RuleSpec, read_scope
from wiki.fingerprints import fingerprint_of
from wiki.keys import origin_of
from wiki.models import Page, ProceduralRule, Revision, RuleCase, RuleSetVersion
from wiki.parsing.rules import render_rule
from wiki.placing import moved_scope
from wiki.selectors.keys import new_key, require_free_key
from wiki.selectors.revisions import find_revision
from wiki.selectors.rules import access_rule, find_duplicate, peers_of
from wiki.services.cases import write_cases
from wiki.services.drafts import Draft, read_draft
from wiki.services.links import pass_marks_on
from wiki.services.revisions import (
    changed_fields,
    require_editable,
    require_version,
    save_revision,
)
from wiki.services.spaces import procedural_space
from wiki.trials.cases import failed_cases, failed_written_cases
from wiki.triggers.always import Always

# Core rules are in every prompt and no budget drops them. Global ones are counted apart.
MAX_CORE_RULES = 20
ERASED = "Erased"
NOBODY = "(erased)"  # an empty end user would mean everybody
Change = Revision.Change
_STATUS_CHANGES: dict[str, Change] = {
    Page.Status.ACTIVE: Change.ACTIVATED,
    Page.Status.INACTIVE: Change.DEACTIVATED,
}


def create_rule(*, actor: Actor, fields: Fields, source: str = "manual") -> ProceduralRule:
    """`source` is for the calling code to say, never for its input."""
    actor.require(Can.MANAGE)
    draft = read_draft(actor, fields)  # it may search past calls, for which no writer is to wait
    with transaction.atomic():
        return add_rule(actor, draft, source)


@transaction.atomic
def update_rule(
    *, actor: Actor, rule_id: str, fields: Fields, change: Change = Change.EDITED
) -> ProceduralRule:
    rule = _lock_rule(actor, rule_id)
    require_editable(rule, fields.get("expected_version"))
    return _revise(actor, rule, read_draft(actor, fields, rule), change)


@transaction.atomic
def restore_rule(
    *, actor: Actor, rule_id: str, version: int, expected_version: int | None = None
) -> ProceduralRule:
    """Bring back an earlier version's fields as a new version. The status and the source stay as they are."""
    rule = _lock_rule(actor, rule_id)
    require_editable(rule, expected_version)
    revision = find_revision(rule, version)
    fields = revision.rule | {"allow_difference": True, "keep_reviewers": True}
    if rule.space and revision.space_id not in ("", rule.space_id):  # the rule stays where it was moved to
        fields["scope"] = moved_scope(read_scope(fields["scope"]), rule.space.scope).to_json()
    return _revise(actor, rule, read_draft(actor, fields, rule), Change.RESTORED)


@transaction.atomic
def supersede_rule(*, actor: Actor, rule_id: str, fields: Fields, source: str = "manual") -> ProceduralRule:
    """Retire the rule and return its successor, with its space, scope, marks and reviewers unless `fields` differ."""
    old = _lock_rule(actor, rule_id)
    require_editable(old, fields.get("expected_version"))
    draft = read_draft(actor, {"space_id": old.space_id, **fields}, succeeds=old)
    # First, or the successor might count as its duplicate.
    set_status(actor, old, Page.Status.SUPERSEDED, Change.SUPERSEDED)
    inherited = {name: getattr(old, name) for name in ("origin", "listed_at", "applied_revision_id")}
    inherited["erased_words"] = (
        names_in(f"{draft.spec.title}\n{draft.spec.action}", old.erased_words or ()) or None
    )
    successor = add_rule(actor, replace(draft, key=draft.key or old.key), source, **inherited)
    Page.objects.filter(pk=old.pk).update(superseded_by=successor)
    for project_id, is_global in sorted(pass_marks_on(actor, old, successor)):
        touch_rules(project_id, is_global)
    if old.mode == successor.mode == "approve":
        for hooks in all_hooks():
            hooks.after_review_is_changed(actor, old.id, successor.id)
    cases = old.cases.all() if draft.cases is None else old.cases.exclude(origin__in=RuleCase.BY_HAND)
    for case in cases:  # saved as copies, so the old rule keeps its own
        case.pk, case.rule = None, successor
        case.save()
    # So that the examples which it keeps still say who gave them.
    for answer in old.answers.filter(proposal_id="", is_undone=False):
        answer.pk, answer.rule = None, successor
        answer.save()
    failed = failed_cases(old, draft.spec, with_written=draft.cases is None)
    successor.warnings = [*successor.warnings, *failed]
    return successor


@transaction.atomic
def delete_rule(*, actor: Actor, rule_id: str, expected_version: int | None = None) -> None:
    rule = _lock_rule(actor, rule_id)
    require_version(rule, expected_version)
    hide_rule(actor, rule)


def touch_rules(project_id: str, is_global: bool = False) -> None:
    """Tell every process that the rules have changed. Until the commit, other writers of them wait here."""
    keys = [project_id]
    if is_global:
        keys.append(RuleSetVersion.GLOBAL)
    RuleSetVersion.objects.bulk_create(
        [RuleSetVersion(key=key, token=uuid4().hex) for key in keys],
        update_conflicts=True,
        unique_fields=["key"],
        update_fields=["token"],
    )


def add_rule(actor: Actor, draft: Draft, source: str, **columns: Any) -> ProceduralRule:
    """For services that have checked the actor's role themselves, like `set_status` and `hide_rule`."""
    rule = ProceduralRule(project_id=actor.project_id, type=Page.Type.RULE, source=source, **columns)
    _admit(actor, rule, draft)
    save_new_rule(actor, rule, draft)
    if draft.cases:
        write_cases(rule, draft.cases)
    failed = failed_written_cases(rule.project_id, replace(draft.spec, id=rule.id), draft.cases or ())
    rule.warnings = [*draft.warnings, *warn_of_empty_lists(draft.spec), *failed]
    return rule


def save_new_rule(actor: Actor, rule: ProceduralRule, draft: Draft) -> None:
    """For one that has been admitted beside the others, as is `save_changes`. The caller holds their lock."""
    require_free_key(rule, draft.key)
    rule.key = draft.key or new_key(rule.project_id, draft.spec, rule.source)
    rule.origin = rule.origin or origin_of(rule.id)
    rule.space = draft.space or procedural_space(actor)
    columns = columns_of(draft.spec) | {"status": draft.status}
    save_revision(actor, rule, Change.CREATED, columns, source=rule.source)
    _embed_soon(rule)
    for hooks in all_hooks():
        hooks.after_rule_is_added(actor, rule.id)


def changes_in(rule: ProceduralRule, draft: Draft) -> dict[str, Any]:
    columns = columns_of(draft.spec) | {"status": draft.status, "key": draft.key or rule.key}
    if draft.space:
        columns["space_id"] = draft.space.id
    return changed_fields(rule, columns)


def save_changes(actor: Actor, rule: ProceduralRule, changes: Fields, change: Change = Change.EDITED) -> None:
    require_free_key(rule, changes.get("key", ""))
    if set(changes) == {"status"}:
        change = _STATUS_CHANGES[changes["status"]]
    save_revision(actor, rule, change, changes)
    if "trigger" in changes:
        _embed_soon(rule)
    if "review" in changes and rule.mode == "approve":
        for hooks in all_hooks():
            hooks.after_review_is_changed(actor, rule.id)


def set_status(actor: Actor, rule: ProceduralRule, status: Page.Status, change: Change) -> None:
    touch_rules(rule.project_id, rule.is_global)
    save_revision(actor, rule, change, {"status": status})


def hide_rule(actor: Actor, rule: ProceduralRule) -> None:
    for hooks in all_hooks():
        hooks.before_rule_is_removed(actor, rule.id)
    rule.space = None
    set_status(actor, rule, Page.Status.DELETED, Change.DELETED)
    if rule.may_quote_erased:
        blank_rule(rule)
        rule.refresh_from_db()


def blank_rule(rule: ProceduralRule) -> None:
    """Take the words out of a deleted rule, its history and its firings."""
    if not rule.end_user:  # other customers' prompts held it too
        replace_in_instructions(rule.project_id, " ".join(rule.action.split()), ERASED)
    blank = RuleSpec(
        Always(), ERASED, title=ERASED, scope=replace(rule.scope, end_user=NOBODY, is_global=False)
    )
    ProceduralRule.with_deleted.filter(pk=rule.pk).update(
        **columns_of(blank), vectors=None, vectors_key="", key="", erased_words=None
    )
    rule.cases.filter(origin__in=RuleCase.BY_HAND).delete()
    rule.revisions.update(title=ERASED, body="", rule=blank.to_json())
    AuditEvent.objects.filter(target_id=rule.pk).update(target_name=ERASED)
    rule.firings.update(action="", matched="", evidence="")


def columns_of(spec: RuleSpec) -> dict[str, Any]:
    fields = spec.to_json()
    columns = {name: value for name, value in fields.items() if name not in ("check", "scope")}
    derived = {
        "check_json": fields["check"],
        "body": render_rule(fields),
        "fingerprint": fingerprint_of(spec),
    }
    return columns | asdict(spec.scope) | derived


def require_reach(actor: Actor, rule: ProceduralRule) -> None:
    if rule.project_id != actor.project_id:
        raise Forbidden("This global rule belongs to another project, and can be changed only there.")
    require_rank(actor, rule.is_global, rule.tier)


def _lock_rule(actor: Actor, rule_id: str) -> ProceduralRule:
    actor.require(Can.MANAGE)
    touch_rules(actor.project_id)
    rule = access_rule(actor, rule_id)
    require_reach(actor, rule)
    return rule


def _revise(actor: Actor, rule: ProceduralRule, draft: Draft, change: Change) -> ProceduralRule:
    failed = failed_cases(rule, draft.spec, with_written=draft.cases is None)
    if changes := changes_in(rule, draft):
        _admit(actor, rule, draft)
        save_changes(actor, rule, changes, change)
    if draft.cases is not None and write_cases(rule, draft.cases):
        record_event(actor, "rule.cases_changed", rule)
    failed += failed_written_cases(rule.project_id, replace(draft.spec, id=rule.id), draft.cases or ())
    rule.warnings = [*draft.warnings, *warn_of_empty_lists(draft.spec), *failed]
    return rule


def _admit(actor: Actor, rule: ProceduralRule, draft: Draft) -> None:
    """Refuse what the actor may not write, or what may not stand beside the other rules."""
    spec = draft.spec
    require_rank(actor, spec.scope.is_global, spec.tier)
    touch_rules(rule.project_id, rule.is_global or spec.scope.is_global)
    if draft.status != Page.Status.ACTIVE:
        return
    if twin := find_duplicate(rule.project_id, spec, rule.id):
        message = (
            f"An active rule with this scope already has this trigger, action and check: “{twin.title}”."
        )
        raise Conflict(message, code="RULE_ALREADY_EXISTS", rule_id=twin.id)
    core = ProceduralRule.objects.filter(peers_of(rule.project_id, spec), tier="core").exclude(pk=rule.id)
    if spec.tier == "core" and core.count() >= MAX_CORE_RULES:
        message = f"At most {MAX_CORE_RULES} core rules can be active. Retire one first."
        raise Conflict(message, code="TOO_MANY_CORE_RULES", field="tier")


def _embed_soon(rule: ProceduralRule) -> None:
    """So that the next turn does not have to."""
    if rule.spec.trigger.learns:
        enqueue("wiki.embed_rule", rule.id, project_id=rule.project_id, key=rule.id)


def require_rank(actor: Actor, is_global: bool, tier: str) -> None:
    if is_global:
        actor.require_superadmin("write or retire a global rule")
    elif tier == "core":
        actor.require_superadmin("write or retire a core rule")
