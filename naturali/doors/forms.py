from django import forms

from naturali.core.models import NAME_LENGTH
from naturali.web.forms import Form, SwitchField
from naturali.web.uploads import UploadForm

MAX_UPLOAD_MB = 100


class FirstAgentForm(Form):
    name = forms.CharField(max_length=NAME_LENGTH, help_text="Such as “Support assistant”.")


class TranscriptsForm(UploadForm):
    max_bytes = MAX_UPLOAD_MB * 2**20
    too_large = f"This file is over {MAX_UPLOAD_MB} MB. Split it, or use “naturali import-transcripts”."

    content = forms.FileField(
        label="File",
        help_text="A .json or .jsonl export from OpenAI, Anthropic, LangChain, Langfuse, OpenTelemetry or the like. "
        "You see how it is read before anything is imported.",
    )
    agent = forms.ChoiceField(help_text="The agent that held these conversations.")
    extract = SwitchField(
        label="Let memory rules read them", help_text="This may call a model for every turn."
    )
