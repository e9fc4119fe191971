"""Fitting a file's rules into a project: its spaces, its agents, and the rules that it has already."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction

from naturali.agents.models import Agent
from naturali.core.access import visible
from naturali.core.actor import Actor, Can
from naturali.core.errors import Conflict, Forbidden, Invalid
from wiki.engine.spec import RuleSpec
from wiki.fingerprints import fingerprint_of
from wiki.models import Page, ProceduralRule, Space
from wiki.selectors.imports import untouched_imports
from wiki.selectors.rules import visible_rules
from wiki.selectors.tools import project_tools
from wiki.services.drafts import prepare_rule, refer_to_space
from wiki.services.links import LINKS
from wiki.services.rules import create_rule, supersede_rule, update_rule
from wiki.services.spaces import create_space
from wiki.transfer.entries import SpaceEntry
from wiki.transfer.files import Candidate, RuleFile, read_file
from wiki.transfer.known import KnownRules, import_key

_WHY_NOT: dict[str, str] = {
    Page.Status.ACTIVE: "This rule has been changed here, and stays as it now is: “{}”.",
    Page.Status.INACTIVE: "This rule was deactivated here, and stays retired: “{}”.",
    Page.Status.SUPERSEDED: "This rule was superseded here, and stays retired: “{}”.",
    Page.Status.DELETED: "This rule was deleted here, and stays retired: “{}”.",
}


@dataclass(slots=True)
class Planned:
    position: int
    candidate: Candidate
    fields: dict[str, Any]
    spec: RuleSpec
    replaces: str | None  # the id of the rule that it supersedes
    saved: ProceduralRule | None = None


@dataclass
class Import:
    actor: Actor
    file: RuleFile
    space_id: str | None
    include_retired: bool = False
    rules: list[Planned] = field(default_factory=list)
    retired_count: int = 0

    def __post_init__(self) -> None:
        if self.space_id:
            refer_to_space(self.actor, self.space_id)
        self._spaces = {space.name: space for space in visible(Space, self.actor)}
        self._agents = dict(visible(Agent, self.actor).values_list("name", "pk"))
        self._known = KnownRules(self.actor)
        # An id in the file → that rule here.
        self._ids = {id: id for id in visible_rules(self.actor).values_list("pk", flat=True)}
        self._untouched = set(untouched_imports(self.actor).values_list("pk", flat=True))

    def plan(self, keep: Collection[int] | None, enforce: Collection[int]) -> None:
        first_lines: dict[tuple[str, str], int] = {}
        for position, candidate in enumerate(self.file.candidates):
            with self._skipping(candidate):
                if keep is not None and position not in keep:
                    raise Invalid("You left it out.")
                fields = self._fields(candidate, enforce=position in enforce)
                spec = prepare_rule(self.actor, fields)
                if spec.scope.is_global or spec.tier == "core":
                    self.actor.require_superadmin("import a global or core rule")
                key = (fingerprint_of(spec), fields["status"])
                if key in first_lines:
                    raise Conflict(f"Repeats the rule on line {first_lines[key]}.")
                replaces = self._require_new(candidate, spec)
                first_lines[key] = candidate.lines.start
                self.rules.append(Planned(position, candidate, fields, spec, replaces))
        self._warn_of_lost_links()

    def _fields(self, candidate: Candidate, *, enforce: bool) -> dict[str, Any]:
        notes = candidate.notes
        if notes.get("source", "").startswith("agent:") and candidate.fields.get("scope", {}).get("end_user"):
            # Agents are shown such a rule as a quotation. An import would make it the team's own policy.
            raise Invalid("A customer's own preference, noted by an agent, is not imported as a rule.")
        fields = {name: value for name, value in candidate.fields.items() if name not in LINKS}
        fields["status"] = notes.get("status", Page.Status.ACTIVE)
        if enforce and candidate.suggested_mode:
            fields["mode"] = candidate.suggested_mode
        if "scope" in fields:
            fields["scope"] = self._scope_here(fields["scope"], notes.get("agent", ""))
        elif "agent" in notes:
            fields["scope"] = self._scope_here({}, notes["agent"])
        return fields | self._place(notes.get("space", ""), has_scope="scope" in fields)

    def _place(self, name: str, has_scope: bool) -> dict[str, Any]:
        """A rule keeps its exact scope only in a space like the one that it was exported from."""
        if self.space_id:
            return {"space_id": self.space_id}
        scope = self._space_fields(name)["scope"]
        if space := self._spaces.get(name):
            is_alike = not self.file.space_named(name) or space.scope.to_json() == scope
            return {"space_id": space.pk, "keep_scope": has_scope and is_alike}
        if has_scope:
            return {"space_id": None, "keep_scope": True}
        return {"space_id": None, "keep_scope": True, "scope": scope}

    def _space_fields(self, name: str) -> dict[str, Any]:
        described = self.file.space_named(name) or SpaceEntry(name)
        scope = self._scope_here(described.scope.to_json(), described.agent)
        return {"name": name, "type": described.type, "scope": scope}

    def _scope_here(self, scope: dict[str, Any], agent_name: str) -> dict[str, Any]:
        """A file from another project has other ids, so there the agent is found by its name."""
        name = agent_name or scope.get("agent_id")
        if not name or scope.get("agent_id") in self._agents.values():
            return scope
        if name not in self._agents:
            raise Invalid(f"It is for the agent “{name}”, which this project does not have.")
        return scope | {"agent_id": self._agents[name]}

    def _require_new(self, candidate: Candidate, spec: RuleSpec) -> str | None:
        """Refuse what the project has or has retired. Returns the id of a rule that this one improves on.

        That is the rule which the same words became before the project knew its tools, if nobody touched it.
        """
        fingerprint = fingerprint_of(spec)
        known = self._known.find([fingerprint, import_key(candidate.entry, spec)])
        known = known or self._known.find([self._read_without_tools(candidate)])
        if known is None:
            return None
        is_same = known.fingerprint == fingerprint
        if known.id in self._untouched and not is_same:
            self._untouched.remove(known.id)
            return known.id
        is_present = is_same and known.status in Page.CURRENT
        if self.include_retired and not is_present:
            return None
        if known.status == Page.Status.DELETED and candidate.notes.get("id") in self._known.by_id:
            # The project's own export is the one way to undo a deletion.
            candidate.warnings.append("It was deleted after this file was exported, and would come back.")
            return None
        if here := self._known.current_id(known):
            self._ids[candidate.notes.get("id", "")] = here
        if is_present and known.status in (Page.Status.ACTIVE, candidate.notes.get("status")):
            raise Conflict(f"This rule already exists: “{known.title}”.")
        self.retired_count += 1
        raise Conflict(_WHY_NOT[known.status].format(known.title))

    def _read_without_tools(self, candidate: Candidate) -> str:
        """The fingerprint that the same words had before the project knew any tool, if it was another."""
        if not self._known.by_id:
            return ""
        earlier = candidate.without_tools()
        if not isinstance(earlier, Candidate) or earlier.fields == candidate.fields:
            return ""
        return fingerprint_of(prepare_rule(self.actor, self._fields(earlier, enforce=False)))

    def _warn_of_lost_links(self) -> None:
        reachable = {*self._ids, *(rule.candidate.notes.get("id") for rule in self.rules)}
        for rule in self.rules:
            linked = {id for name in LINKS for id in rule.candidate.fields[name]}
            if linked - reachable:
                rule.candidate.warnings.append(
                    "Its link to a rule that is neither here nor in the file is dropped."
                )

    def save(self) -> None:
        for rule in self.rules:
            with self._skipping(rule.candidate):
                rule.saved = self._write(rule)
                self._ids[rule.candidate.notes.get("id", "")] = rule.saved.id
        self.rules = [rule for rule in self.rules if rule.saved]
        for rule in self.rules:
            self._link(rule)

    def _write(self, rule: Planned) -> ProceduralRule:
        fields = rule.fields | {"space_id": rule.fields["space_id"] or self._new_space(rule.candidate)}
        with transaction.atomic():
            if rule.replaces:
                fields["allow_difference"] = True  # the same words, read better
                saved = supersede_rule(
                    actor=self.actor, rule_id=rule.replaces, fields=fields, source="import"
                )
            else:
                saved = create_rule(actor=self.actor, fields=fields, source="import")
            saved.import_key = import_key(rule.candidate.entry, rule.spec)
            saved.save(update_fields=["import_key"])
        return saved

    def _new_space(self, candidate: Candidate) -> str | None:
        name = candidate.notes.get("space")
        if not name:
            return None
        if name not in self._spaces:
            self._spaces[name] = create_space(actor=self.actor, fields=self._space_fields(name))
        return self._spaces[name].pk

    def _link(self, rule: Planned) -> None:
        """Links are set last, as a rule may name one that comes later in the file."""
        assert rule.saved
        links = {}
        for name in LINKS:
            ids_here = [self._ids[id] for id in rule.candidate.fields[name] if id in self._ids]
            links[name] = [id for id in ids_here if id != rule.saved.id]
        if any(links.values()):
            rule.saved = update_rule(actor=self.actor, rule_id=rule.saved.id, fields=links)

    @contextmanager
    def _skipping(self, candidate: Candidate) -> Iterator[None]:
        try:
            yield
        except (Invalid, Forbidden, Conflict) as error:
            self.file.skip(candidate.lines, error.message)


def import_rules(
    *,
    actor: Actor,
    content: str,
    filename: str = "",
    space_id: str | None = None,
    dry_run: bool = False,
    include_retired: bool = False,
    keep: Collection[int] | None = None,
    enforce: Collection[int] = (),
) -> Import:
    """`keep` and `enforce` are positions from a preview: the rules to add, and to give their suggested mode.

    Each rule is its own transaction, so a long file holds up no turn. Importing again adds what is missing.
    """
    actor.require(Can.MANAGE)
    file = read_file(filename, content, project_tools(actor.project_id))
    run = Import(actor, file, space_id, include_retired)
    run.plan(keep, enforce)
    if not dry_run:
        run.save()
    return run
