"""Fitting a file's rules into a project, whose spaces and agents it knows only by name."""

from difflib import get_close_matches
from typing import Any

from naturali.agents.models import Agent
from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.core.errors import Invalid
from wiki.engine.spec import RuleSpec
from wiki.engine.text import fingerprint
from wiki.fingerprints import fingerprint_of
from wiki.keys import origin_of
from wiki.models import Page, Space
from wiki.planning.sides import LINKS, Wanted, portable
from wiki.services.drafts import refer_to_space
from wiki.services.spaces import create_space
from wiki.transfer.entries import SpaceEntry
from wiki.transfer.files import NO_PREFERENCES, Candidate, RuleFile


class Fitter:
    def __init__(self, actor: Actor, file: RuleFile, space_id: str | None = None) -> None:
        """With `space_id`, new rules go there, whatever the file says."""
        self._actor, self._file = actor, file
        self.chosen_space = refer_to_space(actor, space_id) if space_id else None
        self._spaces = {space.name: space for space in visible(Space, actor)}
        self._agents = dict(visible(Agent, actor).values_list("name", "pk"))
        self._agent_names = {id: name for name, id in self._agents.items()}

    def fields(self, candidate: Candidate) -> dict[str, Any]:
        """As the API takes them, without the links."""
        notes = candidate.notes
        if candidate.is_a_preference:
            raise Invalid(NO_PREFERENCES)
        fields = {name: value for name, value in candidate.fields.items() if name not in LINKS}
        fields["status"] = notes.get("status", Page.Status.ACTIVE.value)
        fields["keep_reviewers"] = True
        if "scope" in fields:
            fields["scope"] = self._scope_here(fields["scope"], notes.get("agent", ""))
        elif "agent" in notes:
            fields["scope"] = self._scope_here({}, notes["agent"])
        return fields | self._place(notes.get("space", ""), has_scope="scope" in fields)

    def wanted(self, candidate: Candidate, spec: RuleSpec) -> Wanted:
        """`spec` is what its `fields` give."""
        notes = candidate.notes
        links = {name: candidate.fields[name] for name in LINKS}
        status = notes.get("status", Page.Status.ACTIVE.value)
        space = None if self.chosen_space else notes.get("space")
        agent = self._agent_names.get(spec.scope.agent_id)
        cases = candidate.cases
        if cases is None and "key" in notes:
            cases = []
        return Wanted(
            line=candidate.lines.start,
            key=notes.get("key", ""),
            origin=origin_of(notes["id"]) if "id" in notes else notes.get("origin", ""),
            spec=spec,
            fields=portable(spec, status=status, space=space, agent=agent) | links,
            fingerprint=fingerprint_of(spec),
            cases=cases,
            file_id=notes.get("id", ""),
            warnings=[*self._warn_of_a_new_space(space), *self._warn_of_narrowing(candidate, spec)],
        )

    def space_named(self, name: str | None) -> Space | None:
        """One that the project lacks is created as the file describes it."""
        if not name:
            return None
        if name not in self._spaces:
            self._spaces[name] = create_space(actor=self._actor, fields=self._space_fields(name))
        return self._spaces[name]

    def _warn_of_a_new_space(self, name: str | None) -> list[str]:
        """Where it may be a misspelling, as the rule would then miss the scope of the space that was meant."""
        if not name or name in self._spaces:
            return []
        by_spelling = {fingerprint(each): each for each in self._spaces}
        close = get_close_matches(fingerprint(name), by_spelling, n=1, cutoff=0.75)
        return [f"This makes a new space, “{name}”, beside “{by_spelling[each]}”." for each in close]

    def _warn_of_narrowing(self, candidate: Candidate, spec: RuleSpec) -> list[str]:
        if "scope" not in candidate.fields or self.chosen_space:
            return []
        if (
            self._scope_here(candidate.fields["scope"], candidate.notes.get("agent", ""))
            == spec.scope.to_json()
        ):
            return []
        return [f"The rule keeps within the scope that the space “{candidate.notes.get('space')}” has here."]

    def _place(self, name: str, has_scope: bool) -> dict[str, Any]:
        """A rule keeps its exact scope only in a space like the one that it was exported from."""
        if self.chosen_space:
            return {"space_id": self.chosen_space.pk}
        scope = self._space_fields(name)["scope"]
        if space := self._spaces.get(name):
            is_alike = not self._file.space_named(name) or space.scope.to_json() == scope
            return {"space_id": space.pk, "keep_scope": has_scope and is_alike}
        if has_scope:
            return {"space_id": None, "keep_scope": True}
        return {"space_id": None, "keep_scope": True, "scope": scope}

    def _space_fields(self, name: str) -> dict[str, Any]:
        described = self._file.space_named(name) or SpaceEntry(name)
        scope = self._scope_here(described.scope.to_json(), described.agent)
        return {"name": name, "type": described.type, "scope": scope}

    def _scope_here(self, scope: dict[str, Any], agent_name: str) -> dict[str, Any]:
        """A file from another project has other ids, so there the agent is found by its name."""
        name = agent_name or scope.get("agent_id")
        if not name or scope.get("agent_id") in self._agent_names:
            return scope
        if name not in self._agents:
            raise Invalid(f"It is for the agent “{name}”, which this project does not have.")
        return scope | {"agent_id": self._agents[name]}
