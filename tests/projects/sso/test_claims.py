"""The shapes in which providers send the same facts."""

import pytest

from naturali.core.errors import Forbidden
from naturali.projects.sso.claims import read_person
from naturali.site import environment

ANA = {"sub": "1", "email": "ana@example.com", "email_verified": True}
TRUSTING = {"DOMAINS": "example.com", "TRUST_DOMAINS": "on"}
GOOGLE = {"ISSUER": "https://accounts.google.com"}


@pytest.fixture
def read(monkeypatch):
    def read(claims, userinfo=None, **variables):
        usual = {"ISSUER": "https://id.example.com", "CLIENT_ID": "c", "CLIENT_SECRET": "s"}
        for name, value in (usual | {"GROUPS": "a=proj_1:viewer; b=proj_1:admin"} | variables).items():
            monkeypatch.setenv(f"NATURALI_OIDC_{name}", value)
        return read_person(environment.single_sign_on(), ANA | claims, userinfo or {})

    return read


@pytest.mark.parametrize(
    ("claims", "variables"),
    [
        ({"email_verified": "true"}, {}),
        ({"email_verified": "True"}, {}),
        ({"email_verified": None, "xms_edov": True}, {}),
        ({"email_verified": None}, TRUSTING),
        ({"hd": "example.com"}, GOOGLE),
        ({"email": "ana@gmail.com"}, GOOGLE),
    ],
    ids=str,
)
def test_these_addresses_are_verified(read, claims, variables):
    assert read(claims, **variables).email == (ANA | claims)["email"]


@pytest.mark.parametrize(
    ("claims", "variables", "words"),
    [
        ({"email_verified": "false"}, {}, "has not verified"),
        ({"email_verified": ["true"]}, {}, "has not verified"),
        ({"email_verified": False, "xms_edov": True}, TRUSTING, "has not verified"),
        ({"email_verified": None}, {"DOMAINS": "example.com"}, "did not say whether"),
        ({"email_verified": None, "email": "ana@example.org"}, TRUSTING, "did not say whether"),
        ({}, GOOGLE, "personal Google account"),
        ({"email": None}, {}, "no usable email"),
        ({"email": ["ana@example.com"]}, {}, "no usable email"),
        ({"email": "\N{KELVIN SIGN}im@example.com"}, {}, "no usable email"),
        ({"email": "a" * 250 + "@example.com"}, {}, "no usable email"),
        ({"sub": ""}, {}, "who you are"),
        ({"sub": "1\0"}, {}, "who you are"),
        ({"_claim_names": {"groups": "src1"}}, {}, "more groups than the provider will list"),
    ],
)
def test_these_are_refused(read, claims, variables, words):
    with pytest.raises(Forbidden, match=words):
        read(claims, **variables)


def test_userinfo_verifies_only_the_same_address(read):
    assert read({"email_verified": None}, ANA | {"email": "Ana@example.com"}).email == "ana@example.com"
    with pytest.raises(Forbidden):
        read({"email_verified": None}, ANA | {"email": "eve@example.com"})


def test_the_id_token_verifies_no_address_that_only_userinfo_has(read):
    with pytest.raises(Forbidden):
        read({"email": None}, ANA | {"email_verified": False})


@pytest.mark.parametrize(
    ("claims", "variables", "groups"),
    [
        ({"groups": ["a", "B", "c", 7, None]}, {}, ["a"]),
        ({"groups": "b"}, {}, ["b"]),
        ({"groups": "a,b"}, {}, []),
        ({"groups": "a; b"}, {"GROUPS_SEPARATOR": ";"}, ["a", "b"]),
        ({"groups": {"a": {"org": "1"}}}, {}, ["a"]),
        ({}, {}, []),
        ({"realm_access": {"roles": ["b"]}}, {"GROUPS_CLAIM": "realm_access.roles"}, ["b"]),
        ({"realm_access": "b"}, {"GROUPS_CLAIM": "realm_access.roles"}, []),
        ({"https://example.com/groups": ["a"]}, {"GROUPS_CLAIM": "https://example.com/groups"}, ["a"]),
    ],
    ids=str,
)
def test_groups_are_read_in_each_shape(read, claims, variables, groups):
    assert read(claims, **variables).groups == groups


def test_a_name_is_made_storable(read):
    name = read({"name": "Ana\0\n" + "a" * 500}).name

    assert (name[:5], len(name)) == ("Ana a", 200)
