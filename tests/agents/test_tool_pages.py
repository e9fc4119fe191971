import pytest

from naturali.agents.models import Tool
from naturali.agents.services.tools import create_tool
from tests.support.http import Raw

HTTP = {"name": "lookup", "type": "http", "method": "GET", "url": "https://shop.example/orders/{id}"}


@pytest.fixture
def url(project):
    return f"/p/{project.id}/tools"


def test_an_http_tool_is_defined_and_tried(admin, endpoint, url):
    data = HTTP | {"url": endpoint.url + "/orders/{id}", "headers": "X-Shop: a:b\r\n\r\n"}
    page = admin.client.post(f"{url}/new", data)["Location"]
    endpoint.answer = {"status": "shipped"}

    assert "shipped" in admin.client.post(page, {"arguments": '{"id": "A1"}'}).text
    assert (endpoint.received[0].path, endpoint.received[0].headers["X-Shop"]) == ("/orders/A1", "a:b")
    assert "X-Shop: a:b" in admin.client.get(f"{page}/edit").text

    endpoint.answer = Raw("Out of order", 503)
    assert "answered 503: Out of order" in admin.client.post(page, {"arguments": '{"id": "A1"}'}).text


def test_a_member_cannot_try_a_call(member, endpoint, url):
    page = member.client.post(f"{url}/new", HTTP | {"url": endpoint.url})["Location"]

    assert member.client.post(page, {"arguments": "{}"}).status_code == 403
    assert endpoint.received == []


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("name", "two words"),
        ("url", ""),
        ("url", "shop.example"),
        ("headers", "no colon"),
        ("parameters", "{not json"),
        ("parameters", "[]"),
        ("parameters", '{"type": "thing"}'),
    ],
)
def test_bad_input_is_explained_beside_its_field(owner, url, field, value):
    response = owner.client.post(f"{url}/new", HTTP | {field: value})

    assert (response.status_code, list(response.context["form"].errors)) == (422, [field])
    assert not Tool.objects.exists()


def test_changing_the_type_drops_the_old_address(owner, url):
    page = owner.client.post(f"{url}/new", HTTP)["Location"]

    owner.client.post(f"{page}/edit", HTTP | {"type": "client"})

    assert list(Tool.objects.values_list("type", "execute")) == [("client", None)]


def test_always_ask_holds_calls_of_a_tool_seen_in_turns_until_it_is_switched_off(member, play, url):
    def decision(amount):
        return play().gate("issue_refund", {"order_id": "A1", "amount": amount}).decision

    def switch(enabled):
        data = {"tool": "issue_refund", "enabled": enabled}
        return member.client.post(f"{url}/always-ask", data, headers={"HX-Request": "true"}).text

    assert decision(1) == "allow"
    assert "Always ask before issue_refund" in member.client.get(url).text
    assert 'aria-checked="true"' in switch("on")
    assert decision(2) == "pending_approval"
    assert 'aria-checked="false"' in switch("off")
    assert decision(3) == "allow"


def test_the_list_takes_as_many_queries_for_50_tools_as_for_2(owner, actor, url, count_queries):
    def add(numbers):
        for number in numbers:
            create_tool(actor=actor, fields={"name": f"tool{number}", "type": "client"})
        return count_queries(owner, url)

    assert add(range(2)) == add(range(2, 50))
