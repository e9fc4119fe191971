"""A file from the upload page: it is read and checked, a person sees what it holds, and then jobs import it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F

from naturali.agents.selectors import refer_to_agent
from naturali.api.serializers import validate
from naturali.core import clock
from naturali.core.access import access
from naturali.core.actor import Actor, Can
from naturali.core.errors import Invalid, ServiceError
from naturali.core.models import NAME_LENGTH
from naturali.core.text import clean_text, shorten
from naturali.doors.imports.reading import Row, read_conversations
from naturali.doors.imports.summary import Summary, formats_in
from naturali.doors.imports.tally import Tally
from naturali.doors.models import Upload, UploadedRow
from naturali.doors.serializers.imports import RecordedConversationSerializer
from naturali.doors.services.importing import forecast_import, import_conversations
from naturali.jobs.outbox import enqueue
from naturali.masking.detector import redact
from naturali.masking.kinds import KINDS
from naturali.masking.sealing import sealed
from naturali.projects.audit import record_event

Status = Upload.Status

KEEP_UNCONFIRMED = timedelta(days=1)
ROWS_AT_ONCE = 50
MOST_PROBLEMS_KEPT = 1000
_IDS_AT_ONCE = 10_000  # a statement takes only so many parameters
_SMALL_FILE = 2_000_000  # characters; with few rows, it is checked while its user waits
_QUOTATIONS = re.compile('".*"', re.DOTALL)  # from the first to the last, as one may hold a quotation mark


def start_upload(*, actor: Actor, agent_id: str, filename: str, text: str, extract: bool) -> Upload:
    """Nothing is imported until `confirm_upload`."""
    actor.require(Can.MANAGE)
    agent = refer_to_agent(actor, agent_id)
    rows = read_conversations(text)
    readable = [(row.line, row.conversation) for row in rows if row.conversation]
    if not readable:
        message = "No conversation was found in this file."
        if rows:
            message += f" Line {rows[0].line}: {rows[0].problem}"
        raise Invalid(message, field="content")
    upload = Upload(
        project_id=actor.project_id,
        agent=agent,
        filename=shorten(clean_text(filename), NAME_LENGTH),
        extract=extract,
        status=Status.CHECKING,
        total=len(readable),
        summary={"formats": formats_in(rows)},
    )
    _add_problems(upload, [row for row in rows if row.problem])
    upload.save(force_insert=True)
    # Each is a transaction, and on SQLite live turns wait.
    for start in range(0, len(readable), ROWS_AT_ONCE):
        UploadedRow.objects.bulk_create(
            UploadedRow(upload=upload, line=line, conversation=_as_stored(conversation))
            for line, conversation in readable[start : start + ROWS_AT_ONCE]
        )
    if len(readable) <= ROWS_AT_ONCE and len(text) <= _SMALL_FILE:
        check_upload(upload.id)
    else:
        enqueue("transcripts.check_upload", upload.id, project_id=actor.project_id)
    return upload


def _add_problems(upload: Upload, rows: Sequence[Row]) -> None:
    """Past the first, they are only counted: a file may be nothing but lines of another log."""
    kept = rows[: max(0, MOST_PROBLEMS_KEPT - len(upload.problems))]
    upload.problems += map(_problem, kept)
    if more := len(rows) - len(kept):
        upload.summary["more_problems"] = upload.summary.get("more_problems", 0) + more


def _problem(row: Row) -> dict[str, Any]:
    return {
        "line": row.line,
        "problem": redact(row.problem, KINDS),
        "is_partial": bool(row.conversation),
    }


def _as_stored(conversation: dict[str, Any]) -> dict[str, Any]:
    """Encrypted, beside its owner's names as the import will store them, so that erasing finds it while it waits."""
    names = {key: conversation.get(key) for key in ("end_user", "tenant")}
    names = {key: name.strip() for key, name in names.items() if isinstance(name, str)}
    return sealed(conversation | names) | names


def check_upload(upload_id: str) -> None:
    """Make its preview: what it holds, which rows the import refuses, and what is here already."""
    unchecked = Upload.objects.filter(pk=upload_id, status=Status.CHECKING)
    if (upload := unchecked.select_related("agent").first()) is None:
        return
    summary = Summary()
    refused: dict[int, Row] = {}
    accepted = _accepted(upload, summary, refused)
    forecast = forecast_import(
        actor=Actor.system(upload.project_id), agent=upload.agent, conversations=accepted
    )
    with transaction.atomic():
        if (upload := unchecked.select_for_update(no_key=True).first()) is None:
            return
        ids = list(refused)
        for start in range(0, len(ids), _IDS_AT_ONCE):
            upload.rows.filter(pk__in=ids[start : start + _IDS_AT_ONCE]).delete()
        _add_problems(upload, list(refused.values()))
        upload.summary |= summary.figures()
        upload.forecast, upload.status, upload.total = asdict(forecast), Status.PREVIEW, upload.rows.count()
        upload.save()


def _accepted(upload: Upload, summary: Summary, refused: dict[int, Row]) -> Iterator[dict[str, Any]]:
    """Each is added to `summary`, and each of the others to `refused`."""
    checked = last_id = 0
    while rows := list(upload.rows.filter(pk__gt=last_id).order_by("pk")[:ROWS_AT_ONCE]):
        for row in rows:
            try:
                recorded = validate(RecordedConversationSerializer, row.recorded)
            except ServiceError as error:
                refused[row.pk] = Row(row.line, problem=error.message)
            else:
                summary.add(row.recorded)
                yield recorded
        checked, last_id = checked + len(rows), rows[-1].pk
        Upload.objects.filter(pk=upload.pk).update(checked=checked)


@transaction.atomic
def confirm_upload(*, actor: Actor, upload_id: str) -> None:
    """Only one whose preview waits, so a second tap does nothing."""
    upload = access(Upload, actor, upload_id, Can.MANAGE, lock=True)
    if upload.status == Status.PREVIEW:
        upload.status, upload.total = Status.CONFIRMED, upload.rows.count()
        upload.save(update_fields=["status", "total"])
        record_event(actor, "transcripts.uploaded", upload)
        enqueue("transcripts.import_upload", upload.id, project_id=actor.project_id)


@transaction.atomic
def cancel_upload(*, actor: Actor, upload_id: str) -> Upload:
    """Unless it has been confirmed. It stays for a day without its rows, to say so to whoever goes back."""
    upload = access(Upload, actor, upload_id, Can.MANAGE, lock=True)
    if upload.status != Status.CONFIRMED:
        upload.rows.all().delete()
        upload.status, upload.problems = Status.CANCELLED, []
        upload.save(update_fields=["status", "problems"])
    return upload


@transaction.atomic
def remove_abandoned_uploads() -> None:
    """They are locked first, so that none is confirmed meanwhile."""
    old = Upload.objects.filter(created_at__lt=clock.now() - KEEP_UNCONFIRMED)
    abandoned = list(old.exclude(status=Status.CONFIRMED).select_for_update().values_list("pk", flat=True))
    Upload.objects.filter(pk__in=abandoned).delete()


def import_next_row(upload: Upload) -> bool:
    """Import a waiting conversation, and add the result to its upload's counts or problems. False if none waits."""
    if (row := upload.rows.order_by("pk").first()) is None:
        return False
    try:
        recorded = validate(RecordedConversationSerializer, row.recorded)
        actor = Actor.system(upload.project_id)
        tally = import_conversations(
            actor=actor, agent=upload.agent, conversations=[recorded], extract=upload.extract
        )
    except ServiceError as error:
        _finish_row(row, Tally(), problem=error.message)
    else:
        _finish_row(row, tally)
    return True


@transaction.atomic
def _finish_row(row: UploadedRow, tally: Tally, *, problem: str = "") -> None:
    uploads = Upload.objects.filter(pk=row.upload_id)
    uploads.select_for_update(no_key=True).values("pk").first()
    deleted, _ = UploadedRow.objects.filter(pk=row.pk).delete()
    if not deleted:  # another run of the job has counted it, or it was erased
        return
    uploads.update(**{name: F(name) + count for name, count in asdict(tally).items()})
    if problem:
        upload = uploads.get()
        _add_problems(upload, [Row(row.line, problem=problem)])
        upload.save(update_fields=["problems", "summary"])


def erase_end_user(*, project_id: str, end_user: str, tenant: str) -> None:
    """Drop their conversations that have not been imported yet."""
    _forget_quotations(project_id)
    for row in UploadedRow.objects.filter(upload__project_id=project_id, conversation__end_user=end_user):
        if row.conversation.get("tenant", "") == tenant:
            row.delete()


def _forget_quotations(project_id: str) -> None:
    """A problem may quote a word of a row, and a row that could not be read may be anybody's."""
    with_problems = Upload.objects.filter(project_id=project_id).exclude(problems=[])
    for upload in with_problems.order_by("pk").select_for_update(no_key=True):
        for each in upload.problems:
            each["problem"] = _QUOTATIONS.sub('"…"', each["problem"])
        upload.save(update_fields=["problems"])
