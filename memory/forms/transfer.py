from django import forms

from naturali.web.uploads import UploadForm

MAX_IMPORT_MB = 20


class ImportForm(UploadForm):
    max_bytes = MAX_IMPORT_MB * 10**6
    too_large = f"The file is over {MAX_IMPORT_MB} MB. Import it in parts."

    content = forms.FileField(
        label="File", help_text="An export of a store: one JSON object a line, or a JSON array."
    )
