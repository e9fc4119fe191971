from datetime import timedelta

import httpx2
import pytest
from django.core.exceptions import ImproperlyConfigured

from naturali.site import environment
from tests.support.server import Installation, free_port

SECRET = "hunter2-of-the-client"
LEAST = {
    "NATURALI_OIDC_ISSUER": "https://id.example.com/realms/acme",
    "NATURALI_OIDC_CLIENT_ID": "naturali",
    "NATURALI_OIDC_CLIENT_SECRET": SECRET,
}


def read(monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    provider = environment.single_sign_on()
    return provider, environment.passwords(provider)


def test_three_variables_are_enough_and_the_defaults_are_careful(monkeypatch):
    provider, passwords = read(monkeypatch, LEAST)

    assert (provider.domains, provider.trusts_domains, provider.group_roles) == (frozenset(), False, ())
    assert (provider.session_lifetime, provider.key_lifetime) == (timedelta(hours=12), timedelta(days=30))
    assert passwords


def test_empty_variables_are_not_set(monkeypatch):
    assert read(monkeypatch, dict.fromkeys(LEAST, " ")) == (None, True)


def test_scopes_are_added_to_those_that_are_needed(monkeypatch):
    provider, _ = read(monkeypatch, LEAST | {"NATURALI_OIDC_SCOPES": "groups, openid roles"})

    assert provider.scopes == ("openid", "email", "profile", "groups", "roles")


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("OIDC_ISSUER", "", "also needs NATURALI_OIDC_ISSUER"),
        ("OIDC_CLIENT_SECRET", "", "also needs NATURALI_OIDC_CLIENT_SECRET"),
        ("OIDC_ISSUER", SECRET, "must look like https://"),
        ("OIDC_ISSUER", "http://id.example.com", "Only loopback may use http"),
        ("OIDC_ISSUER", f"https://naturali:{SECRET}@id.example.com", "must look like"),
        ("OIDC_ISSUER", "https://id.example.com:port", "must look like"),
        ("OIDC_ISSUER", "https://id.example.com/.well-known/openid-configuration", "must end before"),
        ("OIDC_DOMAINS", "@example.com", "names such as example.com"),
        ("OIDC_DOMAINS", "*", "names such as example.com"),
        ("OIDC_TRUST_DOMAINS", "1", "needs the domains"),
        ("OIDC_GROUPS", "support=Shop:reviewer", "GROUP=PROJECT_ID:ROLE"),
        ("OIDC_GROUPS", "a=proj_1:viewer,b=proj_1:admin", "with semicolons"),
        ("OIDC_GROUPS", "a=proj_1:agent", "one of viewer, reviewer, member, admin, owner"),
        ("OIDC_SESSION_HOURS", "0", "1 or more"),
        ("OIDC_KEY_DAYS", "9" * 20, "3650 or less"),
        ("PASSWORDS", "disabled", "must be on or off"),
    ],
)
def test_a_bad_variable_is_named(monkeypatch, name, value, words):
    with pytest.raises(ImproperlyConfigured, match=words) as raised:
        read(monkeypatch, LEAST | {f"NATURALI_{name}": value})

    assert f"NATURALI_{name}" in str(raised.value)
    assert SECRET not in str(raised.value)


def test_passwords_cannot_be_off_without_a_provider(monkeypatch):
    with pytest.raises(ImproperlyConfigured, match="another way in"):
        read(monkeypatch, {"NATURALI_PASSWORDS": "off"})


def test_the_server_refuses_to_start_half_set_up(tmp_path):
    installation = Installation(tmp_path, NATURALI_OIDC_CLIENT_SECRET=SECRET)

    done = installation.command("serve", "--port", str(installation.port))

    assert (done.returncode, done.stderr.splitlines()) == (
        1,
        [
            "NATURALI_OIDC_CLIENT_SECRET is set, so single sign-on also needs "
            "NATURALI_OIDC_ISSUER and NATURALI_OIDC_CLIENT_ID."
        ],
    )


def test_the_server_starts_while_the_provider_is_down(tmp_path):
    down = {"NATURALI_OIDC_ISSUER": f"http://127.0.0.1:{free_port()}", "NATURALI_LOG_LEVEL": "debug"}
    installation = Installation(tmp_path, **LEAST | down, NATURALI_PASSWORDS="off").with_tables()
    try:
        installation.start()
        assert "Continue with single sign-on" in httpx2.get(f"{installation.url}/sign-in").text
        assert "does not answer" in httpx2.get(f"{installation.url}/sso/start").text
    finally:
        installation.stop()
    assert "Connection refused" in installation.log.read_text()
    assert SECRET not in installation.log.read_text()
