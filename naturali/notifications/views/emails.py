from django import forms
from django.http import HttpRequest, HttpResponse

from naturali.notifications.emails import find_reader
from naturali.projects.models import User
from naturali.projects.services.accounts import update_account
from naturali.web import pages
from naturali.web.forms import bind


def stop_emails(request: HttpRequest, token: str) -> HttpResponse:
    """Without signing in, as the mailbox may not belong to whoever holds the account."""
    user, form = find_reader(token), bind(request, forms.Form)
    if form.is_valid():
        update_account(user=user, fields={"emails": User.Emails.NEVER})
        context = {"title": "Emails stopped", "subtitle": f"Naturali no longer writes to {user.email}."}
        return pages.render_page(request, "notifications/stopped.html", context)
    subtitle = f"Naturali writes to {user.email} when something waits for review."
    return pages.render_form(
        request,
        form,
        "Stop these emails?",
        template="projects/accounts/entry.html",
        subtitle=subtitle,
        submit="Stop them",
    )
