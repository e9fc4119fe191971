"""Fitting a file's rules into a project: its spaces, its agents, and the rules that it has already."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from naturali.agents.models import Agent
from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.core.errors import Conflict, Forbidden, Invalid
from wiki.engine.spec import RuleSpec
from wiki.models import Page, ProceduralRule, Space
from wiki.selectors import untouched_imports, visible_rules
from wiki.services.drafts import prepare_rule, refer_to_space
from wiki.services.rules import columns_of, create_rule, supersede_rule, update_rule
from wiki.services.spaces import create_space
from wiki.transfer.files import Candidate, RuleFile

_LINKS = ("conflicts_with", "compatible_with")


@dataclass(slots=True)
class Planned:
    position: int
    candidate: Candidate
    fields: dict[str, Any]
    spec: RuleSpec
    replaces: str | None
    saved: ProceduralRule | None = None


@dataclass
class Import:
    actor: Actor
    file: RuleFile
    space_id: str | None
    rules: list[Planned] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.space_id:
            refer_to_space(self.actor, self.space_id)
        self._spaces = dict(visible(Space, self.actor).values_list("name", "pk"))
        self._agents = dict(visible(Agent, self.actor).values_list("name", "pk"))
        present = list(visible_rules(self.actor).values_list("fingerprint", "status", "pk", "title"))
        self._twins = {(fingerprint, status): (id, title) for fingerprint, status, id, title in present}
        self._ids = {id: id for _, _, id, _ in present}  # an id in the file → that rule here
        self._untouched = dict(untouched_imports(self.actor).values_list("fingerprint", "pk"))

    def plan(self, keep: Collection[int] | None, enforce: Collection[int]) -> None:
        lines: dict[tuple[str, str], int] = {}
        for position, candidate in enumerate(self.file.candidates):
            with self._skipping(candidate):
                if keep is not None and position not in keep:
                    raise Invalid("You left it out.")
                fields = self._fields(candidate, enforce=position in enforce)
                spec = prepare_rule(self.actor, fields)
                if spec.scope.is_global or spec.tier == "core":
                    self.actor.require_superadmin("import a global or core rule")
                self._require_new(candidate, (columns_of(spec)["fingerprint"], fields["status"]), lines)
                self.rules.append(
                    Planned(position, candidate, fields, spec, self._earlier_reading(candidate))
                )
        self._warn_of_lost_links()

    def _fields(self, candidate: Candidate, *, enforce: bool) -> dict[str, Any]:
        notes = candidate.notes
        if notes.get("source", "").startswith("agent:") and candidate.fields.get("scope", {}).get("end_user"):
            # Agents are shown such a rule as a quotation. An import would make it the team's own policy.
            raise Invalid("A customer's own preference, noted by an agent, is not imported as a rule.")
        fields = {name: value for name, value in candidate.fields.items() if name not in _LINKS}
        fields["space_id"] = self.space_id or self._spaces.get(notes.get("space", ""))
        fields["status"] = notes.get("status", Page.Status.ACTIVE)
        if enforce and candidate.suggested_mode:
            fields["mode"] = candidate.suggested_mode
        return fields | self._scope_here(candidate)

    def _scope_here(self, candidate: Candidate) -> dict[str, Any]:
        """A file from another project has other ids, so there the agent is found by its name."""
        scope = candidate.fields.get("scope", {})
        name = candidate.notes.get("agent", scope.get("agent_id"))
        if not name or scope.get("agent_id") in self._agents.values():
            return {}
        if name not in self._agents:
            raise Invalid(f"It is for the agent “{name}”, which this project does not have.")
        return {"scope": scope | {"agent_id": self._agents[name]}}

    def _require_new(
        self, candidate: Candidate, key: tuple[str, str], lines: dict[tuple[str, str], int]
    ) -> None:
        if key in self._twins:
            self._ids[candidate.notes.get("id", "")], title = self._twins[key]
            raise Conflict(f"This rule already exists: “{title}”.")
        if key in lines:
            raise Conflict(f"Repeats the rule on line {lines[key]}.")
        lines[key] = candidate.lines.start

    def _earlier_reading(self, candidate: Candidate) -> str | None:
        """The rule that the same words became when they were imported before the project knew its tools."""
        earlier = candidate.without_tools() if self._untouched else None
        if not isinstance(earlier, Candidate) or earlier.fields == candidate.fields:
            return None
        spec = prepare_rule(self.actor, self._fields(earlier, enforce=False))
        return self._untouched.pop(columns_of(spec)["fingerprint"], None)

    def _warn_of_lost_links(self) -> None:
        reachable = {*self._ids, *(rule.candidate.notes.get("id") for rule in self.rules)}
        for candidate in (rule.candidate for rule in self.rules):
            if any(id not in reachable for name in _LINKS for id in candidate.fields[name]):
                candidate.warnings.append(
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
        if rule.replaces:
            fields["allow_difference"] = True  # the same words, read better
            return supersede_rule(actor=self.actor, rule_id=rule.replaces, fields=fields, source="import")
        return create_rule(actor=self.actor, fields=fields, source="import")

    def _new_space(self, candidate: Candidate) -> str | None:
        name = candidate.notes.get("space")
        if name and name not in self._spaces:
            fields = {"name": name, "type": Space.Type.PROCEDURAL}
            self._spaces[name] = create_space(actor=self.actor, fields=fields).id
        return self._spaces[name] if name else None

    def _link(self, rule: Planned) -> None:
        """Links are set last, as a rule may name one that comes later in the file."""
        assert rule.saved
        links = {
            name: [
                self._ids[id]
                for id in rule.candidate.fields[name]
                if self._ids.get(id) not in (None, rule.saved.id)
            ]
            for name in _LINKS
        }
        if any(links.values()):
            rule.saved = update_rule(actor=self.actor, rule_id=rule.saved.id, fields=links)

    @contextmanager
    def _skipping(self, candidate: Candidate) -> Iterator[None]:
        try:
            yield
        except (Invalid, Forbidden, Conflict) as error:
            self.file.skip(candidate.lines, error.message)
