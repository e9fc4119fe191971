from django.db import transaction

from naturali.core.access import access
from naturali.core.actor import Actor, Can
from naturali.core.crypto import encrypt
from naturali.core.db import Fields, delete_unused, save_fields
from naturali.core.text import require_text
from naturali.projects.audit import record_event
from naturali.projects.models import Secret

MAX_SECRET_LENGTH = 16_000


@transaction.atomic
def create_secret(*, actor: Actor, fields: Fields) -> Secret:
    actor.require(Can.ADMINISTER)
    secret = _save(Secret(project_id=actor.project_id), {"value": "", **fields})
    record_event(actor, "secret.created", secret)
    return secret


@transaction.atomic
def update_secret(*, actor: Actor, secret_id: str, fields: Fields) -> Secret:
    secret = _save(access(Secret, actor, secret_id, Can.ADMINISTER, lock=True), fields)
    record_event(actor, "secret.updated", secret, fields=sorted(fields))
    return secret


@transaction.atomic
def delete_secret(*, actor: Actor, secret_id: str) -> None:
    secret = access(Secret, actor, secret_id, Can.ADMINISTER)
    record_event(actor, "secret.deleted", secret)
    delete_unused(secret, code="SECRET_HAS_DEPENDENTS")


def _save(secret: Secret, fields: Fields) -> Secret:
    fields = dict(fields)
    if "value" in fields:
        value = require_text(fields.pop("value"), field="value", limit=MAX_SECRET_LENGTH)
        secret.encrypted_value = encrypt(value)
    return save_fields(secret, fields)
