from django.db import models

from naturali.agents.models import Agent
from naturali.core.models import NAME_LENGTH, ProjectModel


class Upload(ProjectModel):
    """A file from the upload page, which jobs import in the background."""

    id_prefix = "upload"

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    filename = models.CharField(max_length=NAME_LENGTH)
    extract = models.BooleanField(default=False)
    total = models.PositiveIntegerField()  # readable conversations
    imported = models.PositiveIntegerField(default=0)
    skipped = models.PositiveIntegerField(default=0)
    turns = models.PositiveIntegerField(default=0)
    problems = models.JSONField(default=list)  # [{line, problem}]

    def __str__(self) -> str:
        return self.filename


class UploadedRow(models.Model):
    """A conversation that waits to be imported, and is deleted once it has been."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="rows")
    line = models.PositiveIntegerField()
    conversation = models.JSONField()
