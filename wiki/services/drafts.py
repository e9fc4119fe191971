"""From what a caller sent to a validated rule. Nothing here writes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from naturali.agents.models import Agent
from naturali.agents.selectors import default_provider
from naturali.core.access import refer
from naturali.core.actor import Actor, Can
from naturali.core.db import Fields
from naturali.core.errors import Invalid
from naturali.core.text import as_text, require_text, shorten
from naturali.masking.kinds import STAND_IN
from naturali.projects.selectors.team import reviewers_in
from wiki.cases.shape import Case, read_cases
from wiki.checks.budget import Budget
from wiki.engine.agreement import keep_in_step
from wiki.engine.edits import Agreement
from wiki.engine.review import warn_of_lost_review
from wiki.engine.spec import RuleSpec, Scope, read_edited_rule, with_changes
from wiki.engine.strict import SpecError
from wiki.keys import read_key
from wiki.models import NamedList, Page, ProceduralRule, Space
from wiki.panels import Panel, warn_of_empty_places, warn_of_one_approval
from wiki.parsing.reading import Parsed
from wiki.parsing.rules import parse_rule
from wiki.parsing.searching import Finder
from wiki.placing import scope_in
from wiki.planning.sides import LINKS
from wiki.selectors.rules import visible_rules
from wiki.selectors.tools import project_tools
from wiki.transfer.finder import ProjectFinder
from wiki.transfer.understanding import parse_with_model

MAX_TEXT_LENGTH = 100_000
TITLE_LENGTH = 80
WORDS_DIFFER = "WORDS_AND_CONDITION_DIFFER"
# On how to write, and no part of the rule. `keep_scope` is for an export that brings its own space,
# and `keep_reviewers` for a file or an earlier version, which may name people who are not here.
_INSTRUCTIONS = ("expected_version", "allow_difference", "keep_scope", "keep_reviewers")


@dataclass(frozen=True, slots=True)
class Draft:
    spec: RuleSpec
    status: str
    space: Space | None  # None: the caller named none
    warnings: list[str]
    key: str = ""  # empty: the caller gave none
    cases: list[Case] | None = None  # None: those that were written stay


def prepare_rule(actor: Actor, fields: Fields, current: ProceduralRule | None = None) -> RuleSpec:
    """The rule that creating it from `fields`, or editing `current` with them, would give."""
    return read_draft(actor, fields, current).spec


def read_draft(
    actor: Actor,
    fields: Fields,
    current: ProceduralRule | None = None,
    *,
    succeeds: ProceduralRule | None = None,
    based_on: Fields | None = None,
) -> Draft:
    """Later layers win: the space's scope, that of the rule it `succeeds`, `current`, the text, the fields.

    Words and condition are kept in step with how they stood in `based_on`, or else in the earlier rule.
    """
    given = {name: value for name, value in fields.items() if name not in _INSTRUCTIONS}
    space_id = _pop_text(given, "space_id")
    space = refer_to_space(actor, space_id) if space_id else None
    key, cases = _pop_key(given), _pop_cases(given)
    earlier = current or succeeds
    base = _editable_fields(current) if current else _inherited_scope(succeeds or space)
    is_left_to_the_text = earlier is None and not given.keys() & {"trigger", "check"}
    finder = ProjectFinder(actor.project_id) if is_left_to_the_text else None
    parsed, warnings = _read_text(actor, _pop_text(given, "text"), current, finder)
    values = with_changes(base | _inherited_from(succeeds, given), parsed | given)
    status = _pop_status(values, current)
    with spec_errors():
        spec = read_edited_rule(values, current.spec if current else None)
    if space and not fields.get("keep_scope"):
        scope = scope_in(space, spec.scope, earlier)
        if scope != spec.scope:
            spec = replace(spec, scope=scope)
            warnings = [*warnings, f"The rule keeps within the scope of the space “{space}”."]
    before = based_on or (earlier and earlier.definition)
    if before and not fields.get("allow_difference"):
        spec, followed = _in_step(actor, before, spec, sent={} if based_on else given)
        warnings = [*warnings, *followed]
    if not current or spec.scope.agent_id != current.agent_id or status == Page.Status.ACTIVE:
        require_agent(actor, spec.scope)
    _require_linked_rules(actor, spec, earlier)
    _require_whole_argument(actor, spec, current)
    if not fields.get("keep_reviewers"):
        _require_reviewers(actor, spec, earlier)
    warnings = [*warnings, *warn_of_reviewers(actor, spec)]
    if earlier:
        warnings += warn_of_lost_review(earlier.review, spec.review)
    _require_real_values(spec)
    spec = NamedList.objects.fill(actor.project_id, spec)
    spec = replace(spec, title=spec.title or default_title(spec.action))
    return Draft(spec, status, space, warnings, key, cases)


def compare_edit(actor: Actor, before: Fields, spec: RuleSpec) -> Agreement:
    """A title that nobody chose follows the action by itself, so it is left out."""
    title = "" if spec.title == default_title(spec.action) else spec.title
    return keep_in_step(before, spec.to_json() | {"title": title}, project_tools(actor.project_id))


def _in_step(actor: Actor, before: Fields, spec: RuleSpec, *, sent: Fields) -> tuple[RuleSpec, list[str]]:
    """A condition that the caller `sent` is never overruled by the words."""
    agreement = compare_edit(actor, before, spec)
    if agreement.differences:
        message = " ".join([*agreement.differences, "Change one of them, so that they agree."])
        raise Invalid(message, code=WORDS_DIFFER)
    for part in ("trigger", "check"):
        if part in sent and agreement.rule[part] != spec.to_json()[part]:
            message = (
                f"The words have changed, but not the {part} that was sent with them. "
                "Change it too, or leave it out and it will follow."
            )
            raise Invalid(message, code=WORDS_DIFFER)
    with spec_errors():
        return read_edited_rule(agreement.rule, spec), [*agreement.followed, *agreement.cautions]


def default_title(text: str) -> str:
    title = shorten(text, TITLE_LENGTH)
    whole_words = title.rpartition(" ")[0].rstrip(",;:")
    was_cut = len(title) == TITLE_LENGTH and title.endswith("…")
    return f"{whole_words}…" if was_cut and len(whole_words) > TITLE_LENGTH // 2 else title


@contextmanager
def spec_errors() -> Iterator[None]:
    try:
        yield
    except SpecError as error:
        meta = {name: value for name, value in error.meta.items() if name != "field"}
        raise Invalid(error.message, field=error.field, **meta) from None


def refer_to_space(actor: Actor, space_id: str) -> Space:
    return refer(Space, actor, space_id, field="space_id", code="SPACE_NOT_FOUND")


def require_agent(actor: Actor, scope: Scope) -> None:
    if scope.agent_id:
        refer(Agent, actor, scope.agent_id, field="scope.agent_id", code="AGENT_NOT_FOUND")


def _pop_text(fields: dict[str, Any], name: str) -> str | None:
    """A backtest's rule and a proposal's edits arrive as free JSON, which no serializer has typed."""
    value = fields.pop(name, None)
    if value is None or isinstance(value, str):
        return value
    raise Invalid(f"{name} must be a string.", field=name)


def _pop_key(fields: dict[str, Any]) -> str:
    key = fields.pop("key", None)
    with spec_errors():
        return "" if key in (None, "") else read_key(key)


def _pop_cases(fields: dict[str, Any]) -> list[Case] | None:
    cases = fields.pop("cases", None)
    with spec_errors():
        return None if cases is None else read_cases(cases)


def _pop_status(fields: dict[str, Any], current: ProceduralRule | None) -> str:
    usual = current.status if current else Page.Status.ACTIVE
    status: str = fields.pop("status", None) or usual
    if status not in (Page.Status.ACTIVE, Page.Status.INACTIVE):
        raise Invalid("status must be active or inactive. Supersede a rule to replace it.", field="status")
    return status


def _inherited_scope(giver: ProceduralRule | Space | None) -> dict[str, Any]:
    return {"scope": giver.scope.to_json()} if giver else {}


def _editable_fields(rule: ProceduralRule) -> dict[str, Any]:
    """A title that nobody chose follows the action."""
    if rule.title == default_title(rule.action):
        return rule.definition | {"title": ""}
    return rule.definition


def _inherited_from(old: ProceduralRule | None, given: Fields) -> dict[str, Any]:
    """The old rule's reviewers with their mode, and its marks less the rules that the caller marks anew."""
    if old is None:
        return {}
    named = [id for name in LINKS if isinstance(given.get(name), list) for id in given[name]]
    marks = {name: [id for id in getattr(old, name) if id not in named] for name in LINKS}
    if old.review:
        return {**marks, "mode": old.mode, "review": old.review}
    return marks


def _read_text(
    actor: Actor, text: str | None, current: ProceduralRule | None, finder: Finder | None
) -> tuple[dict[str, Any], list[str]]:
    if text is None or (current and text == current.body):
        return {}, []
    text = require_text(text, field="text", limit=MAX_TEXT_LENGTH)
    tools = project_tools(actor.project_id)
    parsed = parse_rule(text, tools, current=current.definition if current else None, finder=finder)
    return parsed.fields, parsed.warnings


def _require_linked_rules(actor: Actor, spec: RuleSpec, current: ProceduralRule | None) -> None:
    """Only new links are checked, so that deleting one rule does not stop edits to another."""
    for field in LINKS:
        added = set(getattr(spec, field)) - set(getattr(current, field, ()))
        if current and current.id in added:
            raise Invalid(f"{field} cannot name the rule itself.", field=field)
        if not added:
            continue
        known = visible_rules(actor).filter(pk__in=added).values_list("pk", flat=True)
        if unknown := sorted(added - set(known)):
            message = f"This project has no rule with the id {unknown[0][:64]}."
            raise Invalid(message, code="RULE_NOT_FOUND", field=field)


def _require_reviewers(actor: Actor, spec: RuleSpec, earlier: ProceduralRule | None) -> None:
    """Only new names are checked, so that a person's leaving does not stop edits to the rule."""
    if not (spec.review and spec.review.members):
        return
    named_before = earlier.review.get("members", ()) if earlier and earlier.review else ()
    for name in Panel(spec.review, reviewers_in(actor.project_id)).absent:
        if name not in named_before:
            message = f"review.members names {name}, who is not among the people who may review here."
            raise Invalid(message, code="MEMBER_NOT_FOUND", field="review.members")


def warn_of_reviewers(actor: Actor, spec: RuleSpec) -> list[str]:
    warnings = warn_of_one_approval(spec)
    if spec.review:
        warnings += warn_of_empty_places(Panel(spec.review, reviewers_in(actor.project_id)))
    return warnings


def _require_whole_argument(actor: Actor, spec: RuleSpec, current: ProceduralRule | None) -> None:
    """The record of calls keeps no parts of arguments. A stored budget passes, or it could not be retired."""
    if not isinstance(spec.check, Budget) or not any(sign in spec.check.argument for sign in ".["):
        return
    name = spec.check.argument
    is_stored = current is not None and (current.check_json or {}).get("argument") == name
    if not is_stored and not any(name in tool.arguments for tool in project_tools(actor.project_id)):
        message = (
            f"A budget adds up a whole argument, not a part of one, and no tool has an argument named “{name}”. "
            "A condition can limit it on each call."
        )
        raise Invalid(message, field="check.argument")


def _require_real_values(spec: RuleSpec) -> None:
    """Checks read the real text, so such a rule would pass its backtest and then never match."""
    conditions = {"trigger": spec.trigger if spec.trigger.on_calls else None, "check": spec.check}
    for field, kind in conditions.items():
        if kind and (stand_in := STAND_IN.search(as_text(kind.to_json()))):
            message = (
                f"{stand_in[0]} stands for a masked value, and rules read the real one. Write that instead."
            )
            raise Invalid(message, field=field)


def understand_rule(actor: Actor, text: str, *, search: bool = True) -> Parsed:
    """Parse, with past calls and then the project's model where the parser has doubts. A viewer spends no tokens."""
    actor.require(Can.READ)
    text = require_text(text, field="text", limit=MAX_TEXT_LENGTH)
    provider = default_provider(actor.project_id) if actor.can(Can.REVIEW) else None
    finder = ProjectFinder(actor.project_id) if search else None
    return parse_with_model(text, project_tools(actor.project_id), provider, finder)
