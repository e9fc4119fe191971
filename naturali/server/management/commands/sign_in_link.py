from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from naturali.projects.links import sign_in_url
from naturali.projects.models import User
from naturali.server.schema import require_tables


class Command(BaseCommand):
    help = "Print a one-time sign-in link, say for someone who has lost their password."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--email", required=True)

    def handle(self, *, email: str, **options: Any) -> None:
        require_tables()
        try:
            self.stdout.write(sign_in_url(User.objects.get_by_natural_key(email)))
        except User.DoesNotExist:
            raise CommandError(f"There is no account for {email}.") from None
