"""Names resolve from a table, and the socket layer opens only this test's own loopback server."""

import ipaddress
import socket
import subprocess
import sys

import httpcore2
import pytest
from django.core.exceptions import ImproperlyConfigured

from naturali.agents import asking
from naturali.core.outbound import permitted_addresses
from naturali.notifications.models import Delivery
from naturali.notifications.services.webhooks import send_test_event
from naturali.site.environment import allowed_networks, local_networks
from tests.support.http import Raw, call, calls
from tests.support.server import Installation


class Network:
    def __init__(self):
        self.names = {}
        self.open = set()
        self.stopped = []

    def resolve(self, host, port, *args, **kwargs):
        host = host.decode() if isinstance(host, bytes) else host
        try:
            found = self.names.get(host) or [str(ipaddress.ip_address(host))]
        except ValueError:
            raise socket.gaierror("not in the table") from None
        found = found() if callable(found) else found
        families = {True: socket.AF_INET6, False: socket.AF_INET}
        return [(families[":" in each], socket.SOCK_STREAM, 6, "", (each, port)) for each in found]

    def serve(self, server, name):
        """The server's address under `name`."""
        port = int(server.url.rpartition(":")[2])
        self.open.add(("127.0.0.1", port))
        self.names[name] = ["127.0.0.1"]
        return f"http://{name}:{port}"

    def fence(self, connect):
        def fenced(sock, address):
            if address[:2] not in self.open:
                self.stopped.append(address)
                raise ConnectionRefusedError("stopped by the test")
            return connect(sock, address)

        return fenced


@pytest.fixture(autouse=True)
def network(monkeypatch, settings, db):
    """After `db`, whose connection needs the real resolver."""
    network = Network()
    settings.NATURALI_ALLOWED_NETWORKS = []
    monkeypatch.setattr(socket, "getaddrinfo", network.resolve)
    for name in ("connect", "connect_ex"):
        monkeypatch.setattr(socket.socket, name, network.fence(getattr(socket.socket, name)))
    yield network
    assert network.stopped == []


def is_permitted(network, address):
    """Asks for the decision alone: nothing connects."""
    network.names["service.test"] = [address]
    try:
        return permitted_addresses("service.test", 80) == [address]
    except httpcore2.ConnectError:
        return False


def test_the_fence_stops_whatever_a_broken_guard_would_let_through(network, endpoint):
    address = ("127.0.0.1", int(endpoint.url.rpartition(":")[2]))
    with pytest.raises(OSError, match="stopped by the test"):
        socket.create_connection(address)
    assert network.stopped.pop() == address


def test_only_public_addresses_are_permitted(network):
    private = ["10.0.0.1", "172.16.0.1", "192.168.1.1", "127.0.0.1", "0.0.0.0", "169.254.1.1", "100.64.0.1"]
    special = ["192.0.0.100", "198.18.0.1", "224.0.0.1", "240.0.0.1", "255.255.255.255"]
    sixes = ["::", "::1", "fe80::1", "fe80::1%1", "fc00::1", "fd12::1", "fec0::1", "ff0e::1", "2001:db8::1"]
    wrappers = ["::ffff:{}", "::{}", "::ffff:0:{}", "64:ff9b::{}", "64:ff9b:1::{}"]
    wrapped = [wrapper.format(address) for wrapper in wrappers for address in private]
    tunnels = ["2002:a00:1::", "2001:0:a00:1::f5ff:fffe"]
    assert [a for a in private + special + sixes + wrapped + tunnels if is_permitted(network, a)] == []
    public = ["11.0.0.1", "100.128.0.1", "172.32.0.1", "2a00::1", "::ffff:11.0.0.1", "64:ff9b::11.0.0.1"]
    assert [address for address in public if not is_permitted(network, address)] == []


def test_a_name_with_both_kinds_of_address_is_reached_only_by_its_public_ones(network):
    network.names["mixed.test"] = ["10.0.0.1", "11.0.0.1", "::1"]
    assert permitted_addresses("mixed.test", 80) == ["11.0.0.1"]


def test_the_operator_opens_exactly_the_ranges_listed(network, settings, monkeypatch):
    monkeypatch.setenv("NATURALI_ALLOWED_NETWORKS", "10.1.2.3/16, fd12::1")
    settings.NATURALI_ALLOWED_NETWORKS = allowed_networks()
    asked = ["10.1.9.9", "::ffff:10.1.9.9", "fd12::1", "10.2.0.1", "fd12::2", "127.0.0.1"]
    assert [address for address in asked if is_permitted(network, address)] == asked[:3]


def test_a_mistyped_range_is_refused_at_start(monkeypatch):
    monkeypatch.setenv("NATURALI_ALLOWED_NETWORKS", "ollama")
    with pytest.raises(ImproperlyConfigured, match="not “ollama”"):
        allowed_networks()


@pytest.mark.parametrize(
    ("public_url", "host", "is_open"),
    [
        ("http://127.0.0.1:8000", "127.0.0.1", True),
        ("http://[::1]:8000", "::1", True),
        ("http://127.0.0.1:8000", "0.0.0.0", False),
        ("https://naturali.example", "127.0.0.1", False),
    ],
)
def test_loopback_is_open_only_while_nobody_else_can_reach_us(network, settings, public_url, host, is_open):
    settings.NATURALI_ALLOWED_NETWORKS = local_networks(public_url, host)
    assert [is_permitted(network, a) for a in ("127.0.0.1", "::1", "10.0.0.1")] == [is_open, is_open, False]


def test_another_host_name_means_a_proxy_and_closes_loopback(monkeypatch):
    monkeypatch.setenv("NATURALI_ALLOWED_HOSTS", "naturali.example")
    assert local_networks("http://127.0.0.1:8000", "127.0.0.1") == []


def test_a_process_that_cannot_see_where_the_server_listens_allows_no_network(tmp_path):
    script = "from naturali.site import settings; print(settings.NATURALI_ALLOWED_NETWORKS)"
    assert subprocess.check_output([sys.executable, "-c", script], env=Installation(tmp_path).env) == b"[]\n"


@pytest.fixture(params=["tool", "mcp", "provider", "webhook"])
def call_out(request, api, actor, run_jobs):
    """Makes one kind of call to an address, and returns what its user is told."""

    def tool(url):
        kind, field = ("mcp", "mcp") if request.param == "mcp" else ("http", "execute")
        id = api.post("tools", {"name": "lookup", "type": kind, field: {"url": url}})["id"]
        return api.send("POST", f"tools/{id}/call", {"action": "find"} if kind == "mcp" else {}).text

    def provider(url):
        fields = {"name": "Mine", "provider": "custom", "default_model": "m", "base_url": url}
        agent = api.post("agents", {"ai_provider_id": api.post("ai-providers", fields)["id"]})
        return api.send("GET", f"agents/{agent['id']}/openai/models").text

    def webhook(url):
        send_test_event(actor=actor, webhook_id=api.post("webhooks", {"url": url})["id"])
        run_jobs()
        return Delivery.objects.get().error

    return {"provider": provider, "webhook": webhook}.get(request.param, tool)


def test_a_name_that_resolves_to_a_closed_address_is_refused_with_the_remedy(network, endpoint, call_out):
    assert "NATURALI_ALLOWED_NETWORKS" in call_out(network.serve(endpoint, "shop.test"))
    assert endpoint.received == []


def test_the_checked_address_is_called_and_no_redirect_leaves_it(
    network, settings, endpoint, model, call_out
):
    settings.NATURALI_ALLOWED_NETWORKS = ["127.0.0.1"]
    endpoint.answer = Raw(status=307, headers={"Location": network.serve(model, "elsewhere.test")})
    call_out(network.serve(endpoint, "shop.test"))
    assert endpoint.received[0].headers["Host"].startswith("shop.test")
    assert model.received == []


def test_a_name_is_resolved_once_for_a_connection(network, settings, endpoint, api):
    settings.NATURALI_ALLOWED_NETWORKS = ["127.0.0.1"]
    tool = api.post("tools", {"name": "lookup", "execute": {"url": network.serve(endpoint, "shop.test")}})
    answers = iter([["127.0.0.1"]])
    network.names["shop.test"] = lambda: next(answers, ["127.0.0.2"])
    assert api.post(f"tools/{tool['id']}/call") == {"ok": True}
    assert "private address" in api.post(f"tools/{tool['id']}/call", expect=502)["error"]["message"]


def test_the_servers_own_openai_settings_reach_no_provider(network, settings, monkeypatch, model, provider):
    settings.NATURALI_ALLOWED_NETWORKS = ["127.0.0.1"]
    network.serve(model, "model.test")
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "operators-own")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: operators-own\nAuthorization: Bearer operators-own")
    model.say("Hello.")
    assert asking.ask(provider, "Be brief.", "Hi") == "Hello."
    assert "operators-own" not in str(model.received[0].headers)


def test_a_reference_in_a_callers_schema_is_never_fetched(network, endpoint, api, agent):
    schema = {"type": "object", "properties": {"amount": {"$ref": network.serve(endpoint, "schemas.test")}}}
    api.post("tools", {"name": "pay", "type": "client", "parameters": schema})
    hold = {"trigger": {"type": "tool", "tools": ["pay"]}, "action": "Ask first.", "mode": "approve"}
    api.post("rules", hold)
    tools = [{"type": "function", "function": {"name": "pay", "parameters": schema}}]
    messages = [{"role": "user", "content": "Hi"}, calls(call("pay", {"amount": 1}))]
    turn = api.post("turns", {"agent_id": agent.id, "messages": messages, "tools": tools})
    held = api.post(f"turns/{turn['id']}/tool-calls", {"id": "1", "name": "pay", "arguments": {"amount": 5}})
    approved = api.post(f"approvals/{held['approval_id']}/approve", {"arguments": {"amount": 4}})
    assert (approved["edited_arguments"], endpoint.received) == ({"amount": 4}, [])
