from django import forms

from memory.forms.tags import TaggedForm
from memory.services.writing import MAX_CONTENT_LENGTH
from naturali.core.models import OWNER_LENGTH
from naturali.web.forms import TextField


class MemoryChangeForm(TaggedForm):
    content = TextField(
        label="Fact", rows=3, max_length=MAX_CONTENT_LENGTH, help_text="One fact that stands alone."
    )
    field_order = ["content", "end_user", "tenant", "tags"]


class MemoryForm(MemoryChangeForm):
    end_user = forms.CharField(
        max_length=OWNER_LENGTH,
        required=False,
        help_text="Whose fact it is, as your application names them. Left empty, it is shared.",
    )
    tenant = forms.CharField(
        max_length=OWNER_LENGTH, required=False, help_text="Their organisation, if your turns name one."
    )
