"""Each role opens every page that it may, and then follows every link and sends every form on it."""

import re
from html.parser import HTMLParser
from urllib.parse import urljoin, urlsplit

import pytest
from django.contrib.messages import get_messages
from django.db import transaction

from naturali.plugin import Plugin
from naturali.plugin_host.registry import as_if_installed
from tests.support.routes import rows_of


class Controls(HTMLParser):
    """Each link and form of a page: its method, its address and what it sends untouched."""

    def __init__(self, page, text):
        super().__init__()
        self.page, self.found, self.fields, self.action = page, [], {}, None
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag == "form":
            self.fields, self.action = (
                {},
                attributes.get("action", "") if attributes.get("method") == "post" else None,
            )
        elif tag in ("input", "button") and "name" in attributes and attributes.get("value"):
            self.fields.setdefault(attributes["name"], attributes["value"])
        elif address := attributes.get("href" if tag == "a" else "hx-get"):
            self.add("get", address, {})
        if tag == "button" and "disabled" not in attributes and self.action is not None:
            self.add("post", attributes.get("formaction", self.action), self.fields)

    def handle_endtag(self, tag):
        if tag == "form":
            self.action = None

    def add(self, method, address, fields):
        if (address := urljoin(self.page, address)).startswith("/p/"):
            self.found.append((method, address, fields))


@pytest.fixture
def pages(world, owner, superadmin, reviewer, api):
    """With rows that need more than the role that their kind of page does."""
    api.post("api-keys", {"name": "The owner's", "role": "owner"})
    api.post("members", {"email": "heir@example.com", "role": "owner"})
    always = {"trigger": {"type": "always"}}
    paths = []
    for more in ({"action": "Be honest.", "tier": "core"}, {"action": "Be fair.", "scope": {"global": True}}):
        rule_id = superadmin.api.post("rules", always | more)["id"]
        superadmin.api.patch(f"rules/{rule_id}", {"title": "Reserved"})
        paths += [f"rules/{rule_id}", f"rules/{rule_id}/history"]
    signed = {"url": world["url"], "headers": {"X-Key": f"{{{{secret:{world['secret']}}}}}"}}
    paths.append(f"tools/{api.post('tools', {'name': 'signed', 'execute': signed})['id']}")
    paths += [f"approvals/{world['approved']}", f"tools/{world['mcp_tool']}"]
    paths += [f"traces/{world['trace']}?step={step}" for step in range(8)]
    listed = [row.fill(world)[0] for row in rows_of("pages", method="GET")]
    return [*listed, *(f"/p/{world['project']}/{path}" for path in paths)]


def is_refused(client, method, address, fields):
    with transaction.atomic():
        reply = getattr(client, method)(address, fields)
        transaction.set_rollback(True)
    client.cookies.pop("messages", None)
    toasts = " ".join(map(str, get_messages(reply.wsgi_request)))
    return reply.status_code == 403 or "may not" in toasts


@pytest.mark.parametrize("role", ["viewer", "reviewer", "member", "admin"])
def test_no_page_offers_what_the_role_may_not_do(role, pages, request):
    client, controls = request.getfixturevalue(role).client, {}
    for page in pages:
        if (reply := client.get(page)).status_code == 200:
            for method, address, fields in Controls(page, reply.getvalue().decode()).found:
                controls.setdefault((method, urlsplit(address).path), (page, method, address, fields))
    assert len(controls) > 40
    faults = [
        f"{page}: {control[:2]}" for page, *control in controls.values() if is_refused(client, *control)
    ]
    assert not faults, "\n".join(faults)


def test_a_plugins_button_that_writes_is_only_for_those_who_may(owner, member, reviewer, viewer):
    plugin = Plugin({"id": "acme", "apiVersion": 10, "permissions": ["memory:write", "memory:read"]})
    plugin.callback("teach", label="Teach them")(lambda ctx: None)
    plugin.callback("count", label="Count them", read_only=True)(lambda ctx: None)
    with as_if_installed(plugin):
        owner.api.patch("plugins/acme", {"enabled": True})
        path = f"/p/{owner.project.id}/settings/plugins"
        shown = [
            re.findall(r"(\w+) them</button>", each.client.get(path).text)
            for each in (member, reviewer, viewer)
        ]
    assert shown == [["Teach", "Count"], ["Count"], ["Count"]]
