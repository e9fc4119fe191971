"""Tests a plugin against the real Naturali. It needs pytest-django's `db` fixture."""

from contextlib import ExitStack
from json import dumps
from typing import Any, Literal, Self

from django.test import Client

from naturali.agents.models import Agent
from naturali.agents.services.agents import create_agent
from naturali.core.actor import Actor
from naturali.core.ids import new_id
from naturali.jobs.outbox import run_due
from naturali.plugin import Context, Plugin, Response
from naturali.plugin_host.models import PluginFailure
from naturali.plugin_host.registry import as_if_installed
from naturali.plugin_host.running import require_enabled
from naturali.plugin_host.services import switch_plugin
from naturali.projects.models import Membership, User
from naturali.projects.selectors.projects import user_actor
from naturali.projects.services.keys import create_account_key
from naturali.projects.services.projects import create_project
from naturali.turns import pipeline
from naturali.turns.doors import Door
from wiki.services.rules import delete_rule

__all__ = ["Host"]
Who = Literal["anonymous", "viewer", "reviewer", "member", "admin", "superadmin"]


class Host:
    """`with Host(plugin) as host:` enables the plugin in a new project, named "Test"."""

    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            plugin_id = cleanup.enter_context(as_if_installed(self._plugin)).id
            owner = _new_user("owner")
            self._owner = user_actor(owner, create_project(user=owner, fields={"name": "Test"}).pk)
            switch_plugin(actor=self._owner, plugin_id=plugin_id, enabled=True)
            self._enabled = require_enabled(self._owner.project_id, plugin_id)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def context(self, caller: Who | Literal["job"] = "member") -> Context:
        """The `ctx` of a request or a job, for calling a handler as a plain function."""
        if caller == "job":
            return self._enabled.context(is_job=True)
        return self._enabled.context(self._actor(caller))

    def route(self, method: str, path: str, json: Any = None, *, caller: Who = "member") -> Response:
        return self._send(method, f"routes/{path}", json, caller, {})

    def webhook(
        self, name: str, json: Any = None, *, caller: Who = "anonymous", headers: dict[str, str] | None = None
    ) -> Response:
        return self._send("POST", f"webhooks/{name}", json, caller, headers or {})

    def run_jobs(self) -> None:
        """Run queued jobs and event handlers, and what they cause. One that throws fails the test."""
        run_due()
        self._raise_failures()

    def add_agent(self, name: str, *, role: str = "") -> None:
        """As a person, so the agent is not the plugin's own."""
        create_agent(actor=self._owner, fields={"name": name, "role": role})

    def remove_rule(self, rule_id: str) -> None:
        """As a person."""
        delete_rule(actor=self._owner, rule_id=rule_id)

    def prompt(self, agent: str) -> str:
        """Begin a turn of this agent, and return the rules as it reads them."""
        request = pipeline.TurnRequest(
            agent=Agent.objects.get(project_id=self._owner.project_id, name=agent),
            messages=[{"role": "user", "content": "Hello"}],
            door=Door.TURNS_API,
        )
        return pipeline.begin_turn(actor=self._owner, request=request).transcript.instructions

    def _send(self, method: str, path: str, json: Any, caller: Who, headers: dict[str, str]) -> Response:
        if caller != "anonymous":
            _, token = create_account_key(user=self._person(caller), name="Tests")
            headers = {"Authorization": f"Bearer {token}", **headers}
        url = f"/v1/projects/{self._owner.project_id}/plugins/{self._enabled.plugin.id}/{path}"
        body = "" if json is None else dumps(json)
        reply = Client().generic(method, url, body, "application/json", headers=headers)
        self._raise_failures()
        if not reply.content:
            return Response(status=reply.status_code)
        return Response(reply.json(), reply.status_code)

    def _actor(self, caller: Who) -> Actor | None:
        if caller == "anonymous":
            return None
        return user_actor(self._person(caller), self._owner.project_id)

    def _person(self, role: str) -> User:
        user = _new_user(role)
        if not user.is_superadmin:
            Membership.objects.create(project_id=self._owner.project_id, user=user, role=role)
        return user

    def _raise_failures(self) -> None:
        failures = PluginFailure.objects.filter(project_id=self._owner.project_id)
        if lines := [f"The {failure.handler} raised {failure.error}" for failure in failures]:
            failures.delete()
            raise AssertionError("\n".join(lines))


def _new_user(role: str) -> User:
    email = f"{new_id(role).lower()}@example.com"
    return User.objects.create(email=email, name=role, password="!", is_superadmin=role == "superadmin")
