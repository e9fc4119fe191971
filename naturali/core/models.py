from typing import Any, ClassVar

from django.db import models

from naturali.core import clock
from naturali.core.ids import ID_LENGTH, new_id

NAME_LENGTH = 200
OWNER_LENGTH = 255  # an end user, a tenant, or another string that callers choose


class PublicModel(models.Model):
    """A row whose primary key is its public id, such as `mstore_V1StGXR8Z5jdHi6B`."""

    id_prefix: ClassVar[str]

    id = models.CharField(primary_key=True, max_length=ID_LENGTH, editable=False)
    created_at = models.DateTimeField(default=clock.now, editable=False)

    class Meta:
        abstract = True

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # The id exists before the row does, so that related rows can be prepared outside the transaction.
        if not args and "id" not in kwargs and "pk" not in kwargs:
            kwargs["id"] = new_id(self.id_prefix)
        super().__init__(*args, **kwargs)


class ProjectModel(PublicModel):
    project = models.ForeignKey("projects.Project", models.CASCADE, related_name="+")

    class Meta:
        abstract = True


class EditableModel(ProjectModel):
    """`naturali.core.db.save_fields` keeps `updated_at` current."""

    updated_at = models.DateTimeField(default=clock.now, editable=False)

    class Meta:
        abstract = True
