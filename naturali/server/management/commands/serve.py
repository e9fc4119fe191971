import socket
import sys
from argparse import SUPPRESS
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import connection

from naturali.demo.seed import OWNER_EMAIL, ensure_demo
from naturali.jobs import broker
from naturali.plugin_host.example import offer_example
from naturali.projects.links import sign_in_url
from naturali.projects.models import User
from naturali.server import health, schema, serving
from naturali.server.handover import READY, Channel, ChildServer
from naturali.server.processes import Parent
from naturali.server.web import WebServer, open_port
from naturali.site import environment

MOST_PROCESSES = 64


class Command(BaseCommand):
    help = "Migrate and serve. Without NATURALI_BROKER_URL, also work the jobs and run the schedule."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default=environment.text("NATURALI_HOST", "127.0.0.1"))
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument(
            "--demo", action="store_true", help="add a sample project and print a sign-in link"
        )
        parser.add_argument(
            "--processes",
            type=int,
            default=1,
            help="serve from this many, to use more cores; needs PostgreSQL",
        )
        # What the parent of several processes tells each.
        parser.add_argument("--channel", type=int, help=SUPPRESS)
        parser.add_argument("--scheduler", action="store_true", help=SUPPRESS)
        parser.add_argument("--replacement", action="store_true", help=SUPPRESS)

    def handle(self, *, host: str, port: int, demo: bool, processes: int, **options: Any) -> None:
        if options["channel"] is not None:
            self._serve_as_child(host, port, demo=demo, **options)
            return
        _check_processes(processes)
        with ExitStack() as stack:
            if broker.is_embedded():
                stack.enter_context(serving.sole_server())
            listener = stack.enter_context(open_port(host, port))
            _adopt_address(host, port, demo=demo)
            _remember_address()
            schema.migrate()
            connection.close()
            if processes > 1:
                self._supervise(listener, processes, demo=demo)
                return
            demo_at = _own_url(host, port) if demo else ""
            with self._serving(listener, WebServer, scheduler=True, demo_at=demo_at):
                serving.catch_stop()  # before anybody is told that it runs
                self._greet(demo=demo)
                serving.wait_for_stop()

    def _serve_as_child(self, host: str, port: int, *, demo: bool, **options: Any) -> None:
        channel = Channel(options["channel"], (_reachable_name(host).strip("[]"), port))
        _adopt_address(host, port, demo=demo)
        seeds_demo = demo and options["scheduler"] and not options["replacement"]
        demo_at = _own_url(host, port) if seeds_demo else ""
        with self._serving(channel, ChildServer, scheduler=options["scheduler"], demo_at=demo_at):
            serving.catch_stop()
            channel.tell(READY)
            serving.wait_for_stop()

    def _supervise(self, listener: socket.socket, processes: int, *, demo: bool) -> None:
        is_stopping = serving.catch_stop()
        parent = Parent(listener, processes, is_stopping=is_stopping)
        try:
            if demo:
                parent.grow_to(1)  # another would call itself healthy before the sample project is there
            parent.grow_to(processes)
            if not is_stopping():
                self._greet(demo=demo)
            parent.supervise()
        finally:
            has_finished = parent.stop()
        if not has_finished:
            sys.exit(1)

    @contextmanager
    def _serving(
        self, listener: socket.socket, kind: type[WebServer], *, scheduler: bool, demo_at: str
    ) -> Iterator[None]:
        health.starting.set()
        # The jobs are stopped after the last request has been answered.
        with serving.running(), ExitStack() as jobs, serving.answering(listener, kind):
            serving.warm_up()
            if demo_at:
                self._say("Preparing the demo. The first start also downloads a 23 MB embedding model.")
                ensure_demo(demo_at)
                connection.close()
            if broker.is_embedded():
                jobs.enter_context(serving.working(scheduler=scheduler))
            health.starting.clear()
            yield

    def _greet(self, *, demo: bool) -> None:
        self._say(f"Naturali is running at {settings.NATURALI_PUBLIC_URL}\n{_first_steps(demo=demo)}")
        connection.close()

    def _say(self, text: str) -> None:
        self.stdout.write(text.strip())
        self.stdout.flush()


def _check_processes(count: int) -> None:
    if not 1 <= count <= MOST_PROCESSES:
        raise CommandError(f"--processes must be from 1 to {MOST_PROCESSES}. One for each core is enough.")
    if count > 1 and connection.vendor != "postgresql":
        raise CommandError(
            "--processes needs PostgreSQL, as SQLite takes one write at a time. Set DATABASE_URL, or leave it out."
        )


def _first_steps(*, demo: bool) -> str:
    if demo:
        return f"Sign in with this link, which works once: {sign_in_url(User.objects.get(email=OWNER_EMAIL))}"
    if User.objects.exists():
        return ""
    return "Make the first account with: naturali bootstrap --email you@example.com --project 'My project'"


def _adopt_address(host: str, port: int, *, demo: bool) -> None:
    """Settings are read before the flags are, and some of them depend on where we listen."""
    name = _reachable_name(host)
    if not environment.text("NATURALI_PUBLIC_URL"):
        settings.NATURALI_PUBLIC_URL = _own_url(host, port)
        settings.ALLOWED_HOSTS.append(name)
    settings.NATURALI_ALLOWED_NETWORKS += environment.local_networks(settings.NATURALI_PUBLIC_URL, host)
    if demo:
        offer_example()
        settings.NATURALI_OWN_ADDRESS = (name.strip("[]"), port)
        settings.ALLOWED_HOSTS.append(name)


def _remember_address() -> None:
    if not environment.text("NATURALI_PUBLIC_URL"):
        (settings.NATURALI_DATA_DIR / "last_url").write_text(settings.NATURALI_PUBLIC_URL)


def _own_url(host: str, port: int) -> str:
    return f"http://{_reachable_name(host)}:{port}"


def _reachable_name(host: str) -> str:
    """The host as an address names it. One that listens everywhere is reached on loopback."""
    if host == "0.0.0.0":
        return "127.0.0.1"
    if host == "::":
        return "[::1]"
    is_ipv6 = ":" in host
    return f"[{host}]" if is_ipv6 else host
