"""Naturali, set up for the real provider as an operator would: by variables."""

import pytest
from django.contrib.auth import get_user
from django.test import Client

from naturali.site import environment
from tests.support.glewlwyd import CLIENT_ID, CLIENT_SECRET


class Sso:
    def __init__(self, provider, settings, monkeypatch):
        self.provider, self.settings, self.monkeypatch = provider, settings, monkeypatch
        self.serve_at("http://testserver")
        self.set(OIDC_ISSUER=provider.issuer, OIDC_CLIENT_ID=CLIENT_ID, OIDC_CLIENT_SECRET=CLIENT_SECRET)

    def serve_at(self, url):
        self.settings.NATURALI_PUBLIC_URL = url
        self.provider.allow_callback(f"{url}/sso/callback")

    def set(self, **variables):
        """Each name without its `NATURALI_`."""
        for name, value in variables.items():
            self.monkeypatch.setenv(f"NATURALI_{name}", value)
        self.settings.NATURALI_OIDC = environment.single_sign_on()
        self.settings.NATURALI_PASSWORDS = environment.passwords(self.settings.NATURALI_OIDC)

    def person(self, email="ana@example.com", **fields):
        return self.provider.add_user(email, **fields)

    def sign_in(self, person, next="", client=None):
        """The answer to the callback. Its `client` goes on as that browser, and `user` is who is signed in."""
        client = client or Client()
        at_provider = client.get("/sso/start", {"next": next})["Location"]
        return come_back(client, person.authorize(at_provider))


def come_back(client, url):
    reply = client.get(url)
    user = get_user(client)
    reply.user = user if user.is_authenticated else None
    return reply


@pytest.fixture
def sso(db, glewlwyd, settings, monkeypatch):
    return Sso(glewlwyd, settings, monkeypatch)
