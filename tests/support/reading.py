"""Fixtures that read a project's pages as a person would."""

import html
import re

import pytest


@pytest.fixture
def url(project):
    return lambda path="": f"/p/{project.id}/{path}"


@pytest.fixture
def read(owner, url):
    """`read("traces", agent=…)`: the words of that page's main part."""

    def read(path="", person=owner, **query):
        response = person.client.get(path if path.startswith("/") else url(path), query or None)
        assert response.status_code == 200
        main = response.text.partition("<main")[2].partition("</main>")[0] or response.text
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", main)).split())

    return read
