"""What a plugin declares."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, Concatenate, TypeVar, get_args

from naturali.plugin_host.ctx.context import Context
from naturali.plugin_host.errors import PluginError
from naturali.plugin_host.manifest import Manifest
from naturali.plugin_host.values import EventName, Request, RuleEvent

RequestHandler = Callable[[Context, Request], object]
CallbackHandler = Callable[[Context], str | None]
JobHandler = Callable[Concatenate[Context, ...], object]
EventHandler = Callable[[Context, RuleEvent], object]
SetupHandler = Callable[["SetupContext"], object]
R = TypeVar("R", bound=RequestHandler)
C = TypeVar("C", bound=CallbackHandler)
J = TypeVar("J", bound=JobHandler)
S = TypeVar("S", bound=SetupHandler)

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
SHORTEST_PERIOD = timedelta(minutes=1)
EVENT_PERMISSIONS = ("events:subscribe", "memory:read")
_NAME = "[A-Za-z0-9][A-Za-z0-9_.-]{0,63}"


@dataclass(frozen=True, slots=True)
class Callback:
    handler: CallbackHandler
    label: str
    writes: bool  # so its button is only for those who may write


@dataclass(frozen=True, slots=True)
class Job:
    handler: JobHandler
    every: timedelta | None


@dataclass(frozen=True, slots=True)
class Handlers:
    routes: dict[str, dict[str, RequestHandler]] = field(default_factory=dict)  # by path, then method
    webhooks: dict[str, RequestHandler] = field(default_factory=dict)
    callbacks: dict[str, Callback] = field(default_factory=dict)
    jobs: dict[str, Job] = field(default_factory=dict)
    events: dict[str, list[EventHandler]] = field(default_factory=dict)


class Events:
    def __init__(self, manifest: Manifest, handlers: dict[str, list[EventHandler]]) -> None:
        self._manifest = manifest
        self._handlers = handlers

    def on(self, name: EventName, handler: EventHandler) -> None:
        """Call `handler(ctx, event)` as a job, once a change to one of the plugin's rules is committed."""
        for permission in EVENT_PERMISSIONS:
            self._manifest.require(permission)
        if name not in get_args(EventName):
            raise PluginError(f"There is no event {name}. Choose from {', '.join(get_args(EventName))}.")
        self._handlers.setdefault(name, []).append(handler)


@dataclass(frozen=True, slots=True)
class SetupContext:
    """Setup belongs to no project and no caller, so it has no memory."""

    events: Events


class Plugin:
    """What an entry point in the group `naturali.plugins` names."""

    def __init__(self, manifest: Mapping[str, Any]) -> None:
        self._manifest = Manifest.read(manifest)
        self._handlers = Handlers()
        self._setups: list[SetupHandler] = []

    def route(self, method: str, path: str) -> Callable[[R], R]:
        """`handler(ctx, request)` answers callers who have an API key for the project."""
        if method not in METHODS:
            raise PluginError(f"A route's method is one of {', '.join(METHODS)}.")
        path = path.strip("/")
        for segment in path.split("/"):
            _require_name(segment)
        methods = self._handlers.routes.setdefault(path, {})

        def declare(handler: R) -> R:
            _add(methods, method, handler, what=f"route {method} {path}")
            return handler

        return declare

    def webhook(self, name: str) -> Callable[[R], R]:
        """`handler(ctx, request)` answers POSTs from anybody. Without an API key they are anonymous."""

        def declare(handler: R) -> R:
            _add(self._handlers.webhooks, name, handler, what=f"webhook {name}")
            return handler

        return declare

    def callback(self, name: str, *, label: str, read_only: bool = False) -> Callable[[C], C]:
        """A button on the Plugins page. `handler(ctx)` may return a sentence for whoever pressed it.

        If the manifest asks to write, viewers and reviewers get only the buttons that are `read_only`.
        """
        asks_to_write = any(permission.endswith(":write") for permission in self._manifest.permissions)

        def declare(handler: C) -> C:
            callback = Callback(handler, label, writes=asks_to_write and not read_only)
            _add(self._handlers.callbacks, name, callback, what=f"callback {name}")
            return handler

        return declare

    def job(self, name: str, *, every: timedelta | None = None) -> Callable[[J], J]:
        """`handler(ctx, **arguments)` runs when queued and, with `every`, once in each such period."""
        if every is not None and every < SHORTEST_PERIOD:
            raise PluginError("A job can be scheduled at most once a minute.")

        def declare(handler: J) -> J:
            _add(self._handlers.jobs, name, Job(handler, every), what=f"job {name}")
            return handler

        return declare

    def setup(self, handler: S) -> S:
        """`handler(ctx)` runs when a process loads the plugin, to call `ctx.events.on`."""
        self._setups.append(handler)
        return handler


def start(plugin: Plugin) -> tuple[Manifest, Handlers]:
    """The host's way in, kept off the class so that what authors see is all public."""
    plugin._handlers.events.clear()
    for setup in plugin._setups:
        setup(SetupContext(Events(plugin._manifest, plugin._handlers.events)))
    return plugin._manifest, plugin._handlers


def _add(table: dict[str, Any], name: str, entry: object, *, what: str) -> None:
    _require_name(name)
    if name in table:
        raise PluginError(f"The {what} is declared twice.")
    table[name] = entry


def _require_name(name: str) -> None:
    if not re.fullmatch(_NAME, name):
        raise PluginError(f"“{name}” cannot be a name. Use up to 64 letters, digits, dots, _ and -.")
