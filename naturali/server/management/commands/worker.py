from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import connection

from naturali.jobs import broker
from naturali.server import schema, serving


class Command(BaseCommand):
    help = "Work background jobs from the broker in NATURALI_BROKER_URL."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--scheduler", action="store_true", help="also run the schedule; at least one must"
        )

    def handle(self, *, scheduler: bool, **options: Any) -> None:
        if broker.is_embedded():
            raise CommandError("Set NATURALI_BROKER_URL. Without it, `naturali serve` works the jobs itself.")
        schema.migrate()
        connection.close()
        serving.warm_up()
        with serving.running(), serving.working(scheduler=scheduler):
            self.stdout.write("The worker is running.")
            self.stdout.flush()
            serving.wait_for_stop()
