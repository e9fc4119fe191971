from naturali.doors.models import UploadedRow
from naturali.doors.services.uploads import import_row
from naturali.jobs.outbox import enqueue
from naturali.jobs.registry import job

ROWS_PER_JOB = 10  # short jobs let the project's other work in, and let the server stop promptly


@job("transcripts.import_upload")
def import_upload(upload_id: str) -> None:
    waiting = UploadedRow.objects.filter(upload_id=upload_id).select_related("upload__agent").order_by("id")
    rows = list(waiting[:ROWS_PER_JOB])
    for row in rows:
        import_row(row)
    if len(rows) == ROWS_PER_JOB:
        enqueue("transcripts.import_upload", upload_id, project_id=rows[0].upload.project_id)
