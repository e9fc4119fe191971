"""What `naturali.web.guard` needs to know of rules and pages, whose forms name what they showed by version."""

from django import forms

from naturali.core.actor import Actor
from naturali.core.diffs import diff_text
from naturali.web.forms import Form
from naturali.web.guard import TheirChange
from wiki.models import Page
from wiki.selectors.revisions import list_revisions, revision_texts


class VersionForm(Form):
    expected_version = forms.IntegerField(required=False, widget=forms.HiddenInput)
    status = forms.CharField(required=False, widget=forms.HiddenInput)  # the one that a button asked for


def changes_since(actor: Actor, subject: Page, version: int, contested: list[str]) -> TheirChange:
    revisions = list(list_revisions(actor, subject).filter(version__in=[version, subject.version]))
    texts = revision_texts(actor, revisions)
    newest, oldest = texts[0], texts[-1]
    return TheirChange(diff_text(oldest, newest), contested)
