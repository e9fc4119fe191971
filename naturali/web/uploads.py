"""Forms that take a text file, and let people correct its encoding. `components/_encoding.html` draws that part.

The file travels back with the page, so nobody chooses it twice and the server keeps nothing unconfirmed.
"""

import base64
import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django import forms

from naturali.core.decoding import ENCODINGS, Decoded, decode
from naturali.core.errors import Invalid
from naturali.core.text import telling_lines
from naturali.web.forms import Form

MAX_KEPT_BYTES = 12_000_000  # in base64, this still fits into DATA_UPLOAD_MAX_MEMORY_SIZE
_URL_SAFE = b"-_"  # a form would spell "+" and "/" with three bytes each


@dataclass(frozen=True)
class TextFile:
    name: str
    data: bytes
    decoded: Decoded

    @property
    def text(self) -> str:
        return self.decoded.text

    @property
    def sample(self) -> list[str]:
        return telling_lines(self.text)

    @property
    def digest(self) -> str:
        return _digest(self.data)

    @cached_property
    def kept(self) -> str:
        """The bytes for a hidden field. Empty for a file that is too large for one."""
        if len(self.data) > MAX_KEPT_BYTES:
            return ""
        return base64.b64encode(self.data, altchars=_URL_SAFE).decode()


class _Shown(forms.Form):
    """What `components/_encoding.html` sends back."""

    kept_file = forms.CharField(required=False)
    kept_name = forms.CharField(required=False)
    shown_digest = forms.CharField(required=False)
    shown_encoding = forms.CharField(required=False)
    encoding = forms.ChoiceField(choices=ENCODINGS, required=False)
    read_again = forms.BooleanField(required=False)

    def clean_kept_file(self) -> bytes:
        try:
            return base64.b64decode(self.cleaned_data["kept_file"], altchars=_URL_SAFE, validate=True)
        except ValueError:
            raise forms.ValidationError("This is not base64.") from None


class UploadForm(Form):
    """A subclass declares the `FileField` that `upload_field` names. Cleaning it sets `text_file`."""

    upload_field = "content"
    max_bytes: int
    too_large: str  # the message
    encodings = ENCODINGS

    text_file: TextFile | None = None
    shows_encoding = False
    is_encoding_settled = False  # it is evident, or its user has seen the sample and gone on

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        if self.data.get("kept_file"):
            self.fields[self.upload_field].required = False

    def settled_file(self) -> TextFile | None:
        """None while the form must be shown again: with its errors, or with a sample to look at."""
        if self.is_valid() and self.is_encoding_settled:
            return self.text_file
        return None

    def clean(self) -> dict[str, Any]:
        if not self.has_error(self.upload_field):
            try:
                self._read_file()
            except Invalid as error:
                self.add_error(self.upload_field, error.message)
        if self.shows_encoding and self.text_file and self.text_file.kept:
            self._offer_another_file()
        return self.cleaned_data

    def _read_file(self) -> None:
        shown = _read_shown(self.data)
        name, data = self._uploaded() or (shown["kept_name"], shown["kept_file"])
        if not data:
            return
        if shown["shown_digest"] == _digest(data):
            self.text_file = TextFile(name, data, decode(data, shown["encoding"]))
            self.shows_encoding = True
            has_seen_it = self.text_file.decoded.encoding == shown["shown_encoding"]
            self.is_encoding_settled = has_seen_it and not shown["read_again"]
        else:
            self.text_file = TextFile(name, data, decode(data))
            self.shows_encoding = self.text_file.decoded.is_doubtful or shown["read_again"]
            self.is_encoding_settled = not self.shows_encoding

    def _offer_another_file(self) -> None:
        upload = self[self.upload_field]
        upload.label = "Or choose another file"
        upload.field.required = False

    def _uploaded(self) -> tuple[str, bytes] | None:
        upload = self.cleaned_data.get(self.upload_field)
        if upload is None:
            return None
        if upload.size > self.max_bytes:
            raise Invalid(self.too_large)
        return upload.name, upload.read()


def _read_shown(data: Any) -> dict[str, Any]:
    shown = _Shown(data)
    if not shown.is_valid():
        raise Invalid("The file did not arrive whole. Choose it again.")
    return shown.cleaned_data


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
