"""A notice as Block Kit.

Words go only into `plain_text`, and the one piece of markup is our link. It is not a button, since Slack shows a
warning beside any button whose app does not answer the click. The lengths in `wording` keep each text, once
escaped, under Slack's limit of 3,000 characters.
"""

import html
from typing import Any

from naturali.notifications import wording
from naturali.notifications.notices import Notice
from naturali.projects.links import public_url

Message = dict[str, Any]


def notice_message(notice: Notice, event: str, project_name: str) -> Message:
    facts = [wording.standing(notice), wording.deciders(notice)]
    return _message(wording.heading(notice, event), facts, notice.path, project_name)


def trial_message(project_name: str, path: str) -> Message:
    return _message("This is a test. Naturali can post to this channel.", [], path, project_name)


def _message(heading: str, facts: list[str], path: str, project_name: str) -> Message:
    project = wording.name(project_name)
    link = {"type": "mrkdwn", "text": f"<{_escape(public_url(path))}|Open in Naturali>", "verbatim": True}
    return {
        "text": _escape(f"[{project}] {heading}"),  # what a push notification shows
        "mrkdwn": False,
        "parse": "none",
        "link_names": False,
        "unfurl_links": False,
        "unfurl_media": False,
        "blocks": [
            {"type": "section", "text": _plain(heading)},
            {
                "type": "context",
                "elements": [_plain(fact) for fact in [f"Project: {project}", *facts] if fact],
            },
            {"type": "section", "text": link},
        ],
    }


def _plain(text: str) -> dict[str, Any]:
    return {"type": "plain_text", "text": _escape(text), "emoji": False}


def _escape(text: str) -> str:
    """Slack decodes `&`, `<` and `>`, and no other entity."""
    return html.escape(text, quote=False)
