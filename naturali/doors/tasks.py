from django.db import transaction

from naturali.api.serializers import validate
from naturali.core.actor import Actor
from naturali.core.errors import ServiceError
from naturali.doors.imports.playing import Tally, import_conversations
from naturali.doors.models import Upload, UploadedRow
from naturali.doors.serializers.imports import RecordedConversationSerializer
from naturali.jobs.outbox import enqueue
from naturali.jobs.registry import job

ROWS_PER_JOB = 10  # short jobs let the project's other work in, and let the server stop promptly


@job("transcripts.import_upload")
def import_upload(upload_id: str) -> None:
    waiting = UploadedRow.objects.filter(upload_id=upload_id).select_related("upload__agent").order_by("id")
    rows = list(waiting[:ROWS_PER_JOB])
    for row in rows:
        _import_row(row)
    if len(rows) == ROWS_PER_JOB:
        enqueue("transcripts.import_upload", upload_id, project_id=rows[0].upload.project_id)


def _import_row(row: UploadedRow) -> None:
    upload, tally, problems = row.upload, Tally(), []
    try:
        recorded = validate(RecordedConversationSerializer, row.conversation)
        actor = Actor.system(upload.project_id)
        tally = import_conversations(
            actor=actor, agent=upload.agent, conversations=[recorded], extract=upload.extract
        )
    except ServiceError as error:
        problems.append({"line": row.line, "problem": error.message})
    with transaction.atomic():
        upload = Upload.objects.select_for_update(no_key=True).get(pk=upload.pk)
        if UploadedRow.objects.filter(pk=row.pk).delete()[0]:
            upload.imported += tally.imported
            upload.skipped += tally.skipped
            upload.turns += tally.turns
            upload.problems += problems
            upload.save()
