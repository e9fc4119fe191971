"""The editor's form, read from its page and posted as a browser would."""

from collections import defaultdict
from html.parser import HTMLParser


class _Controls(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values = defaultdict(list)
        self._select = self._textarea = None
        self._in_template = False

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        name, value = attrs.get("name"), attrs.get("value") or ""
        if tag == "template" or self._in_template:
            self._in_template = True
        elif tag == "input" and attrs.get("type") in ("checkbox", "radio"):
            if "checked" in attrs:
                self.values[name].append(value or "on")
        elif tag == "input" and name:
            self.values[name].append(value)
        elif tag == "textarea":
            self._textarea = name
            self.values[name].append("")
        elif tag == "select":
            self._select = name
            self.values[name].append(None)
        elif tag == "option" and self._select:
            is_first = self.values[self._select][-1] is None
            if is_first or "selected" in attrs:
                self.values[self._select][-1] = value

    def handle_data(self, data):
        if self._textarea:
            self.values[self._textarea][-1] += data

    def handle_endtag(self, tag):
        if tag == "template":
            self._in_template = False
        elif tag in ("select", "textarea"):
            self._select = self._textarea = None


def open_editor(person, path):
    """What the page would post, by name."""
    page = person.client.get(f"/p/{person.project.id}/{path}")
    assert page.status_code == 200
    controls = _Controls()
    controls.feed(page.text)
    return dict(controls.values)


def submit(person, path, controls, **edits):
    """Only what is on the page can be edited."""
    assert edits.keys() <= controls.keys()
    return person.client.post(f"/p/{person.project.id}/{path}", controls | edits)
