from typing import Any

from django.db import transaction
from django.db.models import OuterRef, QuerySet

from naturali.agents.models import Provider
from naturali.agents.services.providers import set_default_provider
from naturali.api.views import CrudApi
from naturali.core.actor import Can
from naturali.core.errors import Forbidden
from naturali.projects.models import Project
from naturali.projects.selectors.projects import user_actor, user_projects
from naturali.projects.serializers.projects import ProjectSerializer
from naturali.projects.services import projects


class ProjectApi(CrudApi):
    noun = "project"
    serializer_class = ProjectSerializer

    def find_all(self, filters: dict[str, Any]) -> QuerySet[Project]:
        user = self.key.user
        own = user_projects(user) if user else Project.objects.filter(pk=self.key.project_id)
        default = Provider.objects.filter(project=OuterRef("pk"), is_default=True).values("pk")
        return own.annotate(default_ai_provider_id=default).order_by("-created_at")

    def find(self, id: str) -> Project:
        self.actor.require(Can.READ_OUTCOME)
        return self.find_all({}).get(pk=id)

    @transaction.atomic
    def add(self, fields: dict[str, Any]) -> Project:
        if self.key.user is None:
            raise Forbidden("A project key cannot create projects. Use an account key.")
        provider_id = fields.pop("default_ai_provider_id", None)
        project = projects.create_project(user=self.key.user, fields=fields)
        set_default_provider(actor=user_actor(self.key.user, project.id), provider_id=provider_id)
        return self.find_all({}).get(pk=project.id)

    @transaction.atomic
    def change(self, id: str, fields: dict[str, Any]) -> Project:
        if "default_ai_provider_id" in fields:
            set_default_provider(actor=self.actor, provider_id=fields.pop("default_ai_provider_id"))
        projects.update_project(actor=self.actor, fields=fields)
        return self.find(id)

    def remove(self, id: str) -> None:
        projects.delete_project(actor=self.actor)
