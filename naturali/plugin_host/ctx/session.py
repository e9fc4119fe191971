"""Who acts: a plugin within one project, for a caller or as itself."""

from dataclasses import dataclass, replace
from typing import Self

from django.db.models import Q

from naturali.core.actor import Actor, Can, Role
from naturali.core.errors import Invalid, NotFound
from naturali.plugin_host.errors import PluginCallerError
from naturali.plugin_host.holdings import Holdings
from naturali.plugin_host.manifest import Manifest
from naturali.plugin_host.models import PluginState
from naturali.projects.models import Project, User
from naturali.projects.selectors.projects import user_actor, user_projects

_CALLER_NEEDS = {"memory:read": Can.READ, "memory:write": Can.MANAGE, "agents:write": Can.MANAGE}


@dataclass(frozen=True, slots=True)
class Session:
    manifest: Manifest
    state: PluginState
    caller: Actor | None  # None in a job and in an anonymous request
    is_job: bool = False

    @property
    def project(self) -> Project:
        return self.state.project

    def authorize(self, permission: str) -> Actor:
        """The actor for services: the plugin, with no more rights than its caller."""
        id = self.manifest.id
        self.manifest.require(permission)
        if permission not in self.state.granted:
            raise PluginCallerError(f"An admin has yet to allow {id} {permission}, under Settings → Plugins.")
        if self.is_job:
            return Actor("plugin", id, id, self.project.pk, Role.MEMBER)
        if self.caller is None:
            raise PluginCallerError(f"An anonymous request may not use {permission}. Send an API key.")
        need = _CALLER_NEEDS[permission]
        if not self.caller.can(need):
            raise PluginCallerError(f"Your role ({self.caller.role}) may not {need.value}.")
        return replace(self.caller, kind="plugin", id=id, name=f"{id} (for {self.caller.name})")

    def holdings(self, permission: str = "memory:read") -> Holdings:
        everything = Holdings.seen_by(self.authorize(permission))
        if self.is_job:
            return everything.made_by(self.manifest)
        return everything

    def in_project(self, name: str) -> Self:
        """This project, or another of the caller's where the plugin is enabled. An id serves as a name."""
        if name in (self.project.name, self.project.pk):
            return self
        if self.caller and self.caller.kind == "user":
            user = User.objects.get(pk=self.caller.id)
            named = user_projects(user).filter(Q(name=name) | Q(pk=name))
            states = PluginState.objects.filter(project__in=named, plugin_id=self.manifest.id, enabled=True)
            if len(states) > 1:
                raise Invalid(f"Several projects are named “{name}”. Give the id of one.")
            if states:
                return replace(self, state=states[0], caller=user_actor(user, states[0].project_id))
        raise NotFound(f"The caller has no project “{name}” in which {self.manifest.id} is enabled.")
