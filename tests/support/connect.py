"""The code that Connect shows on an agent's page, taken from the page as a person would copy it."""

import html
import re

import httpx2
import pytest

from tests.support.server import TLS


def code_blocks(page):
    blocks = re.findall(r"<pre[^>]*><code>(.*?)</code></pre>", page, re.DOTALL)
    return [html.unescape(re.sub("</?mark>", "", block)) for block in blocks]


@pytest.fixture(scope="session")
def dashboard(installation):
    """The running server's pages, signed in."""
    link = installation.command("sign-in-link", "--email", "owner@example.com").stdout.strip()
    with httpx2.Client(base_url=installation.url, timeout=60, verify=TLS) as client:
        path = httpx2.URL(link).path
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', client.get(path).text)[1]
        assert client.post(path, data={"csrfmiddlewaretoken": token}).status_code == 302
        yield client


@pytest.fixture
def copy_code(dashboard, http):
    """`copy_code(agent_id, connect="langchain", code="streamed")`: the program, which comes after its set-up."""

    def copy_code(agent_id, **choices):
        page = dashboard.get(f"/p/{http.project_id}/agents/{agent_id}", params=choices).raise_for_status()
        _, program = code_blocks(page.text)
        return program

    return copy_code
