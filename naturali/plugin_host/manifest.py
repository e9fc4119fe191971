from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field

from naturali.plugin_host.errors import PluginCallerError, PluginError, refusing_with
from wiki.engine.strict import StrictModel
from wiki.kinds.fields import Count, ListOf, Name, refused_as

API_VERSION = 10
MEMORY_API_VERSION = 10  # the first with `ctx.memory`


class Permission(NamedTuple):
    name: str
    allows: str
    risk: str = ""  # why it is sensitive, if it is


PERMISSIONS = {
    permission.name: permission
    for permission in (
        Permission("memory:write", "Add and remove rules", "A rule changes how agents behave."),
        Permission("memory:read", "Read and search rules, notes and facts", "Memory can hold secrets."),
        Permission("events:subscribe", "Hear when its own rules are added or removed"),
        Permission("agents:write", "Create agents of its own"),
    )
}


class _ManifestFields(StrictModel):
    id: Annotated[
        str,
        Field(pattern="^[a-z0-9][a-z0-9-]{0,63}$"),
        refused_as("must be up to 64 lower-case letters, digits and hyphens."),
    ]
    api_version: Count = Field(alias="apiVersion")
    permissions: ListOf[Name] = ()


@dataclass(frozen=True, slots=True)
class Manifest:
    id: str
    api_version: int
    permissions: tuple[str, ...]

    @classmethod
    def read(cls, data: Mapping[str, Any]) -> Self:
        with refusing_with(PluginError):
            fields = _ManifestFields.read(data, "manifest")
        manifest = cls(fields.id, fields.api_version, fields.permissions)
        if manifest.api_version > API_VERSION:
            raise PluginError(f"It needs apiVersion {manifest.api_version}; this server has {API_VERSION}.")
        if unknown := [name for name in manifest.permissions if name not in PERMISSIONS]:
            raise PluginError(f"There is no permission {unknown[0]}. Choose from {', '.join(PERMISSIONS)}.")
        return manifest

    @property
    def source(self) -> str:
        """What its rules carry."""
        return f"plugin:{self.id}"

    def require(self, permission: str) -> None:
        if permission.startswith("memory:") and self.api_version < MEMORY_API_VERSION:
            raise PluginCallerError(f"Memory needs apiVersion {MEMORY_API_VERSION} in {self.id}'s manifest.")
        if permission not in self.permissions:
            raise PluginCallerError(f"The manifest of {self.id} does not ask for {permission}.")
