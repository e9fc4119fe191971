from collections.abc import Mapping
from typing import Any, TypeVar

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import IntegrityError, connection, transaction
from django.db.models import Model, RestrictedError
from django.utils.text import capfirst

from naturali.core import clock
from naturali.core.errors import Conflict, Invalid
from naturali.core.models import EditableModel

M = TypeVar("M", bound=Model)
Fields = Mapping[str, Any]


def save_fields(row: M, fields: Fields) -> M:
    """Lay `fields` over the row, validate it and save it. A name that is taken is a `Conflict`."""
    for name, value in fields.items():
        setattr(row, name, value)
    if isinstance(row, EditableModel):
        row.updated_at = row.created_at if row._state.adding else clock.now()
    _validate(row)
    try:
        with transaction.atomic():
            row.save(force_insert=row._state.adding)
    except IntegrityError:
        if "name" not in fields:
            raise
        message = f"Another {row._meta.verbose_name} is already named “{fields['name']}”."
        raise Conflict(message, code="NAME_TAKEN", field="name") from None
    return row


def _validate(row: Model) -> None:
    relations = [field.name for field in row._meta.fields if field.is_relation]  # services look these up
    try:
        row.full_clean(exclude=relations, validate_unique=False, validate_constraints=False)
    except ValidationError as error:
        field, messages = next(iter(error.message_dict.items()))
        if field == NON_FIELD_ERRORS:
            raise Invalid(messages[0]) from None
        raise Invalid(f"{field}: {messages[0]}", field=field) from None


def delete_unused(row: Model, *, code: str) -> None:
    """Delete the row, or say what still depends on it."""
    try:
        row.delete()
    except RestrictedError as error:
        users = sorted(f"the {user._meta.verbose_name} “{user}”" for user in error.restricted_objects)
        message = f"{capfirst(str(row._meta.verbose_name))} “{row}” is still used by {', '.join(users[:5])}."
        raise Conflict(message, code=code) from None


def release_connection() -> None:
    """Hand a pooled connection back before a slow call or a wait. The next query takes another."""
    if not connection.in_atomic_block:
        connection.close_if_unusable_or_obsolete()
