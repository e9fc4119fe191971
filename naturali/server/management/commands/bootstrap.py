import json
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import transaction

from naturali.core.actor import Role
from naturali.core.errors import ServiceError
from naturali.demo.seed import OWNER_EMAIL
from naturali.projects.links import sign_in_url
from naturali.projects.models import Project, User
from naturali.projects.services.accounts import ensure_user, update_account
from naturali.projects.services.keys import create_account_key
from naturali.projects.services.projects import create_project
from naturali.server import schema


class Command(BaseCommand):
    help = "Make an account and a project, or find them, and print an account key and a sign-in link as JSON."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--email", required=True)
        parser.add_argument("--project", required=True, metavar="NAME")

    def handle(self, *, email: str, project: str, **options: Any) -> None:
        schema.migrate()
        try:
            self.stdout.write(json.dumps(_bootstrap(email, project)))
        except ServiceError as error:
            raise CommandError(error.message) from None


@transaction.atomic
def _bootstrap(email: str, name: str) -> dict[str, str]:
    user = ensure_user(email)
    real_superadmins = User.objects.filter(is_superadmin=True).exclude(email=OWNER_EMAIL)  # not the demo's
    if not real_superadmins.exists():
        update_account(user=user, fields={"is_superadmin": True})
    owned = Project.objects.filter(name=name, memberships__user=user, memberships__role=Role.OWNER)
    project = owned.first() or create_project(user=user, fields={"name": name})
    _, token = create_account_key(user=user, name="Bootstrap")
    return {"project_id": project.id, "token": token, "sign_in_url": sign_in_url(user)}
