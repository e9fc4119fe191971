"""app.js in Chromium, on a small page of its own."""

import pytest
from django.contrib import messages
from django.http import HttpResponse
from django.template import RequestContext, Template
from django.urls import include, path
from playwright.sync_api import expect

from naturali.core.errors import Conflict
from naturali.web.pages import page

PAGE = Template("""{% extends "base.html" %}{% block content %}
<div id="log"></div>
<button data-key="a" hx-post="" hx-target="#log" hx-swap="beforeend">Approve <kbd>A</kbd></button>
<button data-key="h" hx-post="" hx-target="#log" hx-swap="beforeend" hidden>Hidden</button>
<button hx-post="?refuse=1" hx-target="#log">Refuse</button>
<textarea aria-label="Reason"></textarea>
{% endblock %}""")


@page()
def sample(request):
    if request.method == "GET":
        return HttpResponse(PAGE.render(RequestContext(request, {"title": "Sample"})))
    if "refuse" in request.GET:
        raise Conflict("Dana decided first.")
    messages.success(request, "Saved “it”.")
    return HttpResponse("<p data-focus data-announce>Approved</p>")


urlpatterns = [path("p/<project_id>/sample", sample), path("", include("naturali.site.urls"))]


@pytest.fixture(autouse=True)
def _sample_urls(settings):
    settings.ROOT_URLCONF = type("Urls", (), {"urlpatterns": urlpatterns})


def posts_of(browser_page):
    """Holds each POST back, so that a test sees what was sent and decides when it is answered."""
    held = []
    browser_page.route("**/sample", lambda route: held.append(route))
    return held


def test_a_key_presses_its_button_and_the_result_is_focused_announced_and_toasted(open_page, owner):
    tab = open_page(owner, "sample")

    tab.keyboard.press("a")

    expect(tab.locator("#log p")).to_be_focused()
    expect(tab.locator("#announcer")).to_have_text("Approved")
    expect(tab.locator(".toast")).to_have_text("Saved “it”.")
    tab.keyboard.press("?")
    expect(tab.get_by_role("dialog")).to_contain_text("Approve")


def test_keys_do_nothing_while_typing_repeating_hidden_or_waiting(open_page, owner):
    tab = open_page(owner, "sample")
    held = posts_of(tab)

    tab.keyboard.press("h")
    tab.get_by_label("Reason").focus()
    tab.keyboard.down("a")
    tab.get_by_label("Reason").blur()
    tab.keyboard.down("a")  # still held down: an auto-repeat
    tab.keyboard.up("a")
    assert tab.locator("html").get_attribute("data-busy") is None

    with tab.expect_request("**/sample"):
        tab.keyboard.press("a")
    tab.keyboard.press("?")
    expect(tab.get_by_role("dialog")).to_be_hidden()
    expect(tab.get_by_role("button", name="Approve")).to_be_disabled()
    held.pop().continue_()
    expect(tab.locator("#log p")).to_have_count(1)
    expect(tab.get_by_role("button", name="Approve")).to_be_enabled()


def test_an_account_can_switch_single_keys_off(open_page, owner):
    owner.user.shortcuts_enabled = False
    owner.user.save()
    tab = open_page(owner, "sample")
    posts_of(tab)

    tab.keyboard.press("a")

    assert tab.locator("html").get_attribute("data-busy") is None
    expect(tab.locator("[data-key=a] kbd")).to_be_hidden()


def test_failures_show_a_banner_and_an_expired_login_opens_the_sign_in_page(open_page, owner):
    tab = open_page(owner, "sample")

    tab.get_by_role("button", name="Refuse").click()
    expect(tab.get_by_role("alert")).to_have_text("Dana decided first.")
    expect(tab.locator("#log")).to_be_empty()

    tab.route("**/sample", lambda route: route.abort(), times=1)
    tab.get_by_role("button", name="Approve").click()
    expect(tab.get_by_role("alert")).to_contain_text("cannot be reached")

    tab.context.clear_cookies(name="sessionid")
    tab.get_by_role("button", name="Approve").click()
    expect(tab.get_by_role("heading", level=1)).to_have_text("Sign in")


def test_a_key_is_made_and_revoked_on_a_phone_after_a_question(open_page, owner):
    tab = open_page(owner, "sample", width=390)
    tab.get_by_role("button", name="Menu").click()
    tab.get_by_role("link", name="Settings").click()
    tab.get_by_role("link", name="API keys").click()

    tab.get_by_label("Name").fill("Web shop")
    tab.get_by_role("button", name="Create key").click()
    expect(tab.locator("pre")).to_contain_text("nat_sk_")

    tab.get_by_role("button", name="Revoke").click()
    tab.get_by_role("button", name="Cancel").click()
    tab.get_by_role("button", name="Revoke").click()
    tab.get_by_role("button", name="Revoke key").click()
    expect(tab.get_by_text("No keys yet")).to_be_visible()


def test_a_field_is_shown_only_for_its_choice(open_page, owner):
    tab = open_page(owner, "settings/providers/new")
    expect(tab.get_by_label("API key")).to_be_visible()

    tab.get_by_label("Key", exact=True).select_option("No key needed")

    expect(tab.get_by_label("API key")).to_be_hidden()
