"""Chromium, between Naturali and the provider's own pages."""

from types import SimpleNamespace

import pytest
from django.contrib.sessions.models import Session
from django.test import Client
from playwright.sync_api import expect

from tests.support.glewlwyd import PASSWORD


@pytest.fixture
def open_signed_out(open_page, sso, live_server, project):
    sso.serve_at(live_server.url)
    sso.set(OIDC_NAME="Acme ID", PASSWORDS="off", OIDC_GROUPS=f"support={project.id}:reviewer")
    return lambda path, **options: open_page(SimpleNamespace(client=Client()), path, **options)


def sign_in_at_provider(page, person):
    page.get_by_role("link", name="Continue with Acme ID").click()
    page.locator("#username").fill(person.username)
    page.locator("#password").fill(PASSWORD)
    page.locator("#loginbut").click()
    for scope in ("email", "profile"):
        page.locator(f"#grant-{scope}").check()
    page.get_by_role("button", name="Grant access").click()
    page.get_by_role("button", name="Continue").click()


def test_a_link_opens_after_signing_in_and_a_lost_group_ends_the_visit(
    open_signed_out, sso, live_server, world
):
    ana, card = sso.person(groups=["support"]), f"/p/{world['project']}/approvals/{world['pending']}"
    page = open_signed_out(card)

    sign_in_at_provider(page, ana)

    expect(page).to_have_url(live_server.url + card)
    expect(page.get_by_role("button", name="Approve").first).to_be_visible()

    ana.change(groups=[])
    Session.objects.all().delete()
    page.evaluate("htmx.trigger(document.body, 'counts-changed')")
    page.get_by_role("link", name="Continue with Acme ID").click()
    page.get_by_role("button", name="Continue").click()

    expect(page.get_by_text("ana@example.com has no access to any project")).to_be_visible()


def test_signing_out_stays_out_and_the_provider_is_told_to_ask_again(open_signed_out, sso):
    page = open_signed_out("/account")
    sign_in_at_provider(page, sso.person(groups=["support"]))

    page.locator("details:has(form[action='/sign-out']) > summary").click()
    page.get_by_role("button", name="Sign out").click()

    expect(page.get_by_text("You are signed out of Naturali")).to_be_visible()
    page.get_by_role("link", name="Continue with Acme ID").click()
    expect(page.locator("#password")).to_be_visible()
