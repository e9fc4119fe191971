from naturali.jobs.registry import job
from naturali.projects import erased_files


@job("site.clean_files", retries=12)
def clean_files() -> None:
    erased_files.clean_files()
