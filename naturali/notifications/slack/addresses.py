from urllib.parse import urlsplit

import httpx2

from naturali.core.errors import Invalid
from naturali.core.outbound import check_url

URL_LENGTH = 2000
_SLACK_DOMAINS = (".slack.com", ".slack-gov.com")


def check_address(url: str) -> str:
    """Any host will do, as a relay may stand before Slack. Of Slack's own addresses, only an incoming webhook's.

    No refusal repeats the address, which is a credential.
    """
    check_url(url, field="url")
    if not _is_well_formed(url):
        raise Invalid("url is not a whole address. Copy it from Slack again.", field="url")
    parts = urlsplit(url)
    if not f".{parts.hostname}".endswith(_SLACK_DOMAINS):
        return url
    if not url.lower().startswith("https://hooks.") or not parts.path.startswith("/services/"):
        raise Invalid(
            "url is not an incoming webhook’s address, which starts with https://hooks.slack.com/services/. "
            "A link to a channel or a workflow does not work.",
            field="url",
        )
    return url


def _is_well_formed(url: str) -> bool:
    try:
        httpx2.URL(url)
    except (httpx2.InvalidURL, UnicodeError):
        return False
    return len(url) <= URL_LENGTH and not any(map(str.isspace, url))
