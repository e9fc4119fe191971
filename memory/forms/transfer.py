from django import forms

from naturali.web.forms import Form

MAX_IMPORT_BYTES = 20_000_000


class ImportForm(Form):
    content = forms.FileField(
        label="File", help_text="An export of a store: one JSON object a line, or a JSON array."
    )

    def clean_content(self) -> bytes:
        upload = self.cleaned_data["content"]
        if upload.size > MAX_IMPORT_BYTES:
            raise forms.ValidationError(
                f"The file is over {MAX_IMPORT_BYTES // 10**6} MB. Import it in parts."
            )
        return bytes(upload.read())
