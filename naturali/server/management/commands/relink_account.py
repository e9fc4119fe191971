from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from naturali.core.errors import ServiceError
from naturali.projects.services import identities
from naturali.server.schema import require_tables


class Command(BaseCommand):
    help = "Say whose an account is, when the sign-in provider has given its address to another user."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--email", required=True)
        case = parser.add_mutually_exclusive_group(required=True)
        case.add_argument(
            "--same-person", action="store_true", help="the next to sign in with the address gets the account"
        )
        case.add_argument(
            "--move-to", metavar="EMAIL", help="the account takes this address, and frees its present one"
        )

    def handle(self, *, email: str, same_person: bool, move_to: str, **options: Any) -> None:
        require_tables()
        try:
            if same_person:
                identities.relink(email=email)
                self.stdout.write(f"The next person to sign in as {email} gets this account.")
            else:
                identities.move_account(email=email, new_email=move_to)
                self.stdout.write(f"The account is now {move_to}, and {email} is free.")
        except ServiceError as error:
            raise CommandError(error.message) from None
