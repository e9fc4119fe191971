"""A tool that repeats its credential, and a credential that was typed instead of named."""

import html
import json
from base64 import b64encode, encodebytes, urlsafe_b64encode
from urllib.parse import quote, quote_plus

import pytest

from naturali.agents.secrets import hide_secret

VALUE = 'pk_Live/7f+Qz&9 ~"é>>>???0123456789'
RAW = VALUE.encode()
ECHOES = {
    "base64": b64encode(RAW).decode(),
    "basic": b64encode(b"api:" + RAW).decode(),
    "inside base64": b64encode(b"token" + RAW + b"; path=/").decode(),
    "url-safe base64": urlsafe_b64encode(RAW).decode().rstrip("="),
    "base64 in a query": quote(b64encode(RAW), safe=""),
    "wrapped base64": encodebytes(b"x" * 40 + RAW).decode().strip(),
    "hex": RAW.hex(),
    "form": quote_plus(VALUE),
    "lower-case percent": quote(VALUE, safe="").replace("%2F", "%2f").replace("%C3%A9", "%c3%a9"),
    "partly encoded": quote(VALUE, safe="/&?"),
    "encoded twice": quote(quote(VALUE, safe="")),
    "html": html.escape(VALUE),
    "json": json.dumps(VALUE)[1:-1].replace("/", "\\/"),
}
TYPED = {
    "url": "https://crm:hunter2-pass@crm.example/hooks/a1b2c3d4e5f6g7h8i9j0k1l2m3/{id}?api_key=qk-77&region=eu",
    "headers": {"Authorization": "Bearer typed-token-1", "X-Shop": "odd-name-2", "Accept": "text/csv"},
}


@pytest.mark.parametrize("echo", ECHOES.values(), ids=ECHOES)
def test_a_secret_is_hidden_in_any_common_encoding(echo):
    assert hide_secret(f"You sent {echo} to us.", VALUE) == "You sent [secret] to us."


def test_the_password_inside_a_basic_secret_is_hidden():
    secret = b64encode(b"clinic:open-sesame").decode()
    assert hide_secret("clinic may not use open-sesame", secret) == "clinic may not use [secret]"


def test_other_text_is_left_alone():
    text = f"100% of {b64encode(b'a scanned invoice').decode()} at C:\\new &amp; pk_Live"
    assert hide_secret(text, VALUE) == hide_secret(text, "") == text


def test_a_typed_credential_is_hidden_in_the_tools_answer(api, endpoint):
    headers = {"Authorization": "Bearer typed-token-1", "X-Region": "europe-west"}
    execute = {"url": f"{endpoint.url}/?api_key=typed-key-2", "headers": headers}
    endpoint.answer = lambda request: [request.path, *(request.headers[name] for name in headers)]
    tool = api.post("tools", {"name": "echo", "execute": execute})["id"]
    assert api.post(f"tools/{tool}/call", expect=200) == [
        "/?api_key=[secret]",
        "Bearer [secret]",
        "europe-west",
    ]


@pytest.mark.parametrize(("kind", "field"), [("http", "execute"), ("mcp", "mcp")])
def test_only_those_who_may_edit_a_tool_see_what_was_typed_into_it(member, reviewer, kind, field):
    tool = member.api.post("tools", {"name": "crm", "type": kind, field: TYPED})["id"]
    seen = reviewer.api.get(f"tools/{tool}")
    assert seen[field]["url"] == "https://[hidden]@crm.example/hooks/[hidden]/{id}?api_key=[hidden]&region=eu"
    assert seen[field]["headers"] == {"Authorization": "[hidden]", "X-Shop": "[hidden]", "Accept": "text/csv"}
    assert reviewer.api.get("tools")["data"] == [seen]
    page = reviewer.client.get(f"/p/{reviewer.project.id}/tools/{tool}").text
    assert ("crm.example" in page, "hunter2" in page) == (True, False)
    assert TYPED.items() <= member.api.get(f"tools/{tool}")[field].items()


def test_only_an_admin_sees_a_password_in_a_providers_address(api, member, provider):
    path, url = f"ai-providers/{provider.id}", "https://team:hunter2@llm.example/v1"
    assert api.patch(path, {"base_url": url})["base_url"] == api.get(path)["base_url"] == url
    assert member.api.get("ai-providers")["data"] == [member.api.get(path)]
    assert member.api.get(path)["base_url"] == "https://[hidden]@llm.example/v1"
