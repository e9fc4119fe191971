import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from naturali.plugin_host.errors import PluginCallerError, PluginError, refusing_with
from wiki.engine import readers as read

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


@dataclass(frozen=True, slots=True)
class Manifest:
    id: str
    api_version: int
    permissions: tuple[str, ...]

    @classmethod
    def read(cls, data: Mapping[str, Any]) -> Self:
        readers: dict[str, read.Reader] = {
            "id": _read_id,
            "apiVersion": read.count,
            "permissions": read.names,
        }
        with refusing_with(PluginError):
            fields = read.fields_of(data, "manifest", readers, required=("id", "apiVersion"))
        manifest = cls(fields["id"], fields["apiVersion"], fields.get("permissions", ()))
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


def _read_id(value: object, path: str) -> object:
    if not (isinstance(value, str) and re.fullmatch("[a-z0-9][a-z0-9-]{0,63}", value)):
        raise read.SpecError(f"{path} must be up to 64 lower-case letters, digits and hyphens.", field=path)
    return value
