"""Connect, on an agent's page. tests/doors/test_snippets.py and tests/frameworks/ run the code that it shows."""

import ast
import html
import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from naturali.agents.services.agents import update_agent
from naturali.agents.services.providers import update_provider
from naturali.core import clock
from naturali.doors.connect.frameworks import FRAMEWORKS
from naturali.projects.services.secrets import create_secret
from tests.support.connect import code_blocks
from tests.support.http import failure

HELLO = [{"role": "user", "content": "Where is my order?"}]
EVERY_SNIPPET = [(each.key, snippet) for each in FRAMEWORKS.values() for snippet in each.snippets]


@pytest.fixture
def page_of(owner, url):
    def page_of(agent, person=owner, **choices):
        return person.client.get(url(f"agents/{agent.pk}"), choices).text

    return page_of


@pytest.fixture
def turn_into(actor, provider):
    def turn_into(kind):
        secret = create_secret(actor=actor, fields={"name": kind, "value": "sk-1"})
        update_provider(
            actor=actor, provider_id=provider.pk, fields={"provider": kind, "secret_id": secret.pk}
        )

    return turn_into


def link(page, text):
    return html.unescape(re.search(rf'href="([^"]*)"[^>]*>{text}<', page)[1])


def test_no_code_is_shown_until_a_framework_is_picked(hosted_agent, page_of):
    for choices in ({}, {"connect": "unheard-of"}):
        assert code_blocks(page_of(hosted_agent, **choices)) == []
    assert "create_agent(" in page_of(hosted_agent, connect="langchain", code="unheard-of")


@pytest.mark.parametrize(("key", "snippet"), EVERY_SNIPPET, ids=lambda value: getattr(value, "key", value))
def test_the_code_has_this_agent_and_an_end_user_and_the_rest_is_exported(
    key, snippet, hosted_agent, page_of
):
    setup, code = code_blocks(page_of(hosted_agent, connect=key, code=snippet.key))
    assert hosted_agent.pk in setup + code and '"ana"' in code
    left_to_set = set(re.findall(r"(?:environ\[.|process\.env\.|\$)([A-Z_]+)", code))
    assert left_to_set <= set(re.findall(r"export (\w+)=", setup))
    assert [name for name in left_to_set if name.startswith("NATURALI") and name != "NATURALI_TOKEN"] == []


def test_the_lines_to_change_are_marked(hosted_agent, page_of):
    marked = re.findall(r"<mark>\s*(\w+)=", page_of(hosted_agent, connect="langchain"))
    assert marked == ["base_url", "api_key", "default_headers"]


def test_a_models_name_cannot_break_the_code_or_the_page(actor, hosted_agent, page_of):
    name = 'a"b\\1</code>é'
    update_agent(actor=actor, agent_id=hosted_agent.pk, fields={"model": name})
    _, code = code_blocks(page_of(hosted_agent, connect="langchain"))
    assert name in [node.value for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Constant)]


@pytest.mark.parametrize(("kind", "model_class"), [("openai", "Responses"), ("google", "Chat")])
def test_a_framework_is_set_to_what_the_provider_speaks(kind, model_class, hosted_agent, turn_into, page_of):
    turn_into(kind)
    page = page_of(hosted_agent, connect="pydantic-ai")
    assert f"OpenAI{model_class}Model(" in page
    assert ("Scripted does not speak OpenAI’s Responses API" in page) == (model_class == "Chat")


def test_a_server_that_may_lack_responses_gets_chat_completions_first(owner, hosted_agent, page_of, url):
    page = page_of(hosted_agent, connect="ai-sdk", code="streamed")
    assert "<mark>  model: naturali.chat(" in page
    page = owner.client.get(url(f"agents/{hosted_agent.pk}") + link(page, "use that instead")).text
    assert "naturali.chat(" not in page and "agent.stream(" in page
    page = owner.client.get(url(f"agents/{hosted_agent.pk}") + link(page, "use chat completions")).text
    assert "naturali.chat(" in page


def test_a_provider_that_cannot_serve_the_framework_leads_to_another(
    owner, api, hosted_agent, turn_into, page_of
):
    turn_into("openai")
    page = page_of(hosted_agent, connect="anthropic")
    assert "Scripted does not speak Anthropic’s Messages API" in page and code_blocks(page) == []

    claude = {"name": "Claude", "provider": "anthropic", "default_model": "claude", "api_key": "sk-2"}
    page = owner.client.post(link(page, "Add an AI provider"), claude, follow=True).text
    claude_id = next(each["id"] for each in api.get("ai-providers")["data"] if each["name"] == "Claude")
    fields = {"name": "Hosted", "max_steps": 20, "rule_writing": "off", "ai_provider_id": claude_id}
    page = owner.client.post(link(page, "Change its provider"), fields, follow=True).text
    assert f"{hosted_agent.pk}/anthropic" in code_blocks(page)[1]


def test_an_adapter_needs_no_provider(owner, agent, page_of, url):
    page = owner.client.get(
        url(f"agents/{agent.pk}") + link(page_of(agent, connect="langchain"), "Pause for approval")
    )
    setup, code = code_blocks(page.text)
    assert f"export NATURALI_AGENT={agent.pk}" in setup and "NaturaliMiddleware()" in code


def test_the_key_that_it_offers_is_limited_to_the_agent(owner, agent, hosted_agent, page_of):
    page = owner.client.get(link(page_of(hosted_agent, connect="langchain"), "Create one in a new tab")).text
    assert re.findall(r'name="agent_ids" value="(\w+)"[^>]* checked', page) == [hosted_agent.pk]


def test_a_saved_form_returns_only_to_our_own_pages(owner, agent, url):
    fields = {"name": "Support", "max_steps": 20, "rule_writing": "off"}
    reply = owner.client.post(url(f"agents/{agent.pk}/edit?next=//example.com/"), fields)
    assert reply.url == url(f"agents/{agent.pk}")


def test_those_who_cannot_give_it_a_provider_are_told_who_can(request, agent, member, viewer, page_of):
    assert "An admin can add one" in page_of(agent, member, connect="langchain")
    request.getfixturevalue("provider")
    assert "Use Scripted" in page_of(agent, member, connect="langchain")
    assert "A member of the project can do that" in page_of(agent, viewer, connect="langchain")


def test_a_provider_that_someone_gave_it_meanwhile_is_kept(owner, api, hosted_agent, provider, url):
    other = api.post("ai-providers", {"name": "Other", "provider": "ollama", "default_model": "m"})
    reply = owner.client.post(url(f"agents/{hosted_agent.pk}/provider"), {"provider": other["id"]})
    assert reply.status_code == 409
    assert api.get(f"agents/{hosted_agent.pk}")["ai_provider_id"] == provider.pk


def test_only_a_recent_turn_of_this_agent_by_this_way_has_arrived(api, agent, hosted_agent, read):
    turn = {"agent_id": hosted_agent.pk, "messages": HELLO, "end_user": "ana"}
    with clock.starting_at(clock.now() - timedelta(days=1)):
        api.post("turns", turn)
    api.post("turns", turn | {"agent_id": agent.pk})
    assert "Waiting for a turn" in read(f"agents/{hosted_agent.pk}", connect="turns-api")
    api.post("turns", turn)
    assert "A turn arrived from ana" in read(f"agents/{hosted_agent.pk}", connect="turns-api")
    assert "Waiting for a turn" in read(f"agents/{hosted_agent.pk}", connect="langchain")
    api.post("end-users/erase", {"end_user": "ana"})
    assert "Waiting for a turn" in read(f"agents/{hosted_agent.pk}", connect="turns-api")


def test_a_turn_says_that_it_waits_for_the_model(api, hosted_agent, read, run_jobs, model):
    api.post(f"agents/{hosted_agent.pk}/generate", {"messages": HELLO, "end_user": "ana"}, expect=202)
    assert "has not answered yet" in read(f"agents/{hosted_agent.pk}", connect="hosted")
    model.say("Hello.")
    run_jobs()
    assert "has not answered yet" not in read(f"agents/{hosted_agent.pk}", connect="hosted")


def test_a_turn_that_fails_says_why(api, hosted_agent, model, read):
    model.say(failure(404, "No such model"))
    api.post(f"agents/{hosted_agent.pk}/openai/chat/completions", {"messages": HELLO}, expect=404)
    assert re.search("It failed.*No such model", read(f"agents/{hosted_agent.pk}", connect="openai"))


def test_a_framework_is_picked_and_its_first_turns_arrive(owner, api, agent, provider, model, open_page):
    page = open_page(owner, f"agents/{agent.pk}", permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("link", name="LangChain").click()
    page.get_by_role("button", name="Use Scripted").click()
    page.get_by_role("button", name="Copy").last.click()
    assert page.evaluate("navigator.clipboard.readText()") == code_blocks(page.content())[1]
    arrival = page.locator("#arrival")
    expect(arrival).to_contain_text("Waiting for a turn")

    model.say("On its way.", "On its way.")
    api.post(f"agents/{agent.pk}/openai/chat/completions", {"messages": HELLO})
    expect(arrival).to_contain_text("It named no end user", timeout=30_000)
    api.post(f"agents/{agent.pk}/openai/chat/completions", {"messages": HELLO, "user": "ana"})
    expect(arrival).to_contain_text("A turn arrived from ana: Where is my order?", timeout=30_000)
    expect(arrival).not_to_contain_text("no end user")
    page.get_by_role("link", name="Open its trace").click()
    expect(page.get_by_text("On its way.").first).to_be_visible()


def test_it_works_without_javascript(owner, api, agent, open_page):
    page = open_page(owner, f"agents/{agent.pk}", java_script_enabled=False)
    page.get_by_role("link", name="Turns API").click()
    api.post("turns", {"agent_id": agent.pk, "messages": HELLO, "end_user": "ana"})
    page.get_by_role("link", name="Check again").click()
    expect(page.locator("#arrival")).to_contain_text("A turn arrived from ana")
