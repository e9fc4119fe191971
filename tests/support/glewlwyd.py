"""Debian's Glewlwyd, a real OpenID Connect provider, on loopback with a database of its own."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import httpx2
import pytest
from joserfc.jwk import RSAKey

from tests.support.server import TLS, eventually, free_port

CLIENT_ID, CLIENT_SECRET = "naturali", "the-clients-own-secret"
PASSWORD = "password"  # of everyone, as of the administrator in a new database
SCOPES = ["openid", "email", "profile"]
SCHEMA = Path("/usr/share/dbconfig-common/data/glewlwyd/install/sqlite3")
CONFIG = """
port={port}
bind_address="127.0.0.1"
external_url="{url}"
login_url="login.html"
api_prefix="api"
static_files_path="{folder}/webapp/"
static_files_mime_types=(
  {{extension=".html"; mime_type="text/html"}},
  {{extension=".css"; mime_type="text/css"}},
  {{extension=".json"; mime_type="application/json"}},
  {{extension=".js"; mime_type="application/javascript"}}
)
log_mode="console"
log_level="WARNING"
cookie_secure=0
session_key="GLEWLWYD_SESSION"
admin_scope="g_admin"
profile_scope="g_profile"
user_module_path="/usr/lib/glewlwyd/user"
client_module_path="/usr/lib/glewlwyd/client"
user_auth_scheme_module_path="/usr/lib/glewlwyd/scheme"
plugin_module_path="/usr/lib/glewlwyd/plugin"
database={{type="sqlite3"; path="{folder}/glewlwyd.sqlite3"}}
"""


class Glewlwyd:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"  # another site than the live server's localhost
        self.key = RSAKey.generate_key(2048)
        self.admin = httpx2.Client(base_url=f"{self.url}/api/")
        self._numbers = count(1)
        self._install()
        with (folder / "log").open("w") as log:
            self.process = subprocess.Popen(["glewlwyd", "-c", folder / "conf"], stdout=log, stderr=log)

    def _install(self):
        with closing(sqlite3.connect(self.folder / "glewlwyd.sqlite3")) as database:
            database.executescript(f"BEGIN; {SCHEMA.read_text()}; COMMIT; PRAGMA journal_mode=WAL;")
        # Debian links config.json to a folder that holds the file.
        webapp = self.folder / "webapp"
        shutil.copytree("/usr/share/glewlwyd/webapp", webapp, ignore=shutil.ignore_patterns("config.json"))
        shutil.copy(next(Path("/etc/glewlwyd").glob("*/config.json")), webapp)
        (self.folder / "conf").write_text(CONFIG.format(port=self.port, url=self.url, folder=self.folder))

    def set_up(self):
        eventually(self._is_listening)
        self._sign_in_as_admin()
        users = self.call("GET", "mod/user/database").json()
        for name, is_list in {"verified": False, "groups": True}.items():
            users["parameters"]["data-format"][name] = {"multiple": is_list, "read": True, "write": True}
        self.call("PUT", "mod/user/database", users)
        self.call("PUT", "mod/user/database/reset")
        for scope in SCOPES:
            method, path = ("PUT", "scope/openid") if scope == "openid" else ("POST", "scope/")
            self.call(
                method, path, {"name": scope, "display_name": scope, "password_required": True, "scheme": {}}
            )
        self.call("POST", "client/", self._client([]))
        self.issuer = self.add_issuer()
        return self

    def _is_listening(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(httpx2.ConnectError):
            return self.admin.get(f"{self.url}/config")

    def _sign_in_as_admin(self):
        self.admin.post("auth", json={"username": "admin", "password": PASSWORD}).raise_for_status()

    def call(self, method, path, body=None):
        if self.admin.get("scope/openid").status_code == 401:  # an administrator's session lasts ten minutes
            self._sign_in_as_admin()
        reply = self.admin.request(method, path, json=body)
        assert reply.is_success, (path, reply.status_code, reply.text)
        return reply

    def _client(self, callbacks):
        return {
            "client_id": CLIENT_ID,
            "name": "Naturali",
            "confidential": True,
            "password": CLIENT_SECRET,
            "redirect_uri": callbacks,
            "authorization_type": ["code"],
            "token_endpoint_auth_method": ["client_secret_basic", "client_secret_post"],
            "scope": [],
        }

    def allow_callback(self, url):
        self.call("PUT", f"client/{CLIENT_ID}", self._client([url]))

    def add_issuer(self, **options):
        """Another provider for the same people. It demands PKCE."""
        name = f"oidc{next(self._numbers)}"
        address = f"{self.url}/api/{name}"
        verified = {"type": "boolean", "boolean-value-true": "yes", "boolean-value-false": "no"}
        parameters = {
            "iss": address,
            "jwt-type": "rsa",
            "jwt-key-size": "256",
            "key": self.key.as_pem(private=True).decode(),
            "cert": self.key.as_pem(private=False).decode(),
            "jwks-show": True,
            "access-token-duration": 300,
            "refresh-token-duration": 300,
            "code-duration": 300,
            "auth-type-code-enabled": True,
            "auth-type-token-enabled": False,
            "auth-type-id-token-enabled": True,
            "auth-type-none-enabled": False,
            "auth-type-password-enabled": False,
            "auth-type-client-enabled": False,
            "auth-type-refresh-enabled": False,
            "pkce-allowed": True,
            "pkce-required": True,
            "subject-type": "public",
            "allowed-scope": SCOPES,
            "name-claim": "mandatory",
            "email-claim": "mandatory",
            "claims": [
                {"name": "email_verified", "user-property": "verified", "mandatory": True, **verified},
                {"name": "groups", "user-property": "groups", "type": "string", "mandatory": True},
            ],
        }
        plugin = {"module": "oidc", "name": name, "display_name": name, "parameters": parameters | options}
        self.call("POST", "mod/plugin/", plugin)
        return address

    def add_user(self, email, **fields):
        return ProviderUser(self, f"user{next(self._numbers)}", email=email, **fields)

    def stop(self):
        self.admin.close()
        self.process.kill()
        self.process.wait()


class ProviderUser:
    def __init__(self, provider, username, **fields):
        self.provider, self.username = provider, username
        self.fields = {"username": username, "name": "Ana Lima", "scope": SCOPES, "verified": "yes"} | fields
        provider.call("POST", "user/", self.fields | {"password": PASSWORD})

    def change(self, **fields):
        self.fields |= fields
        self.provider.call("PUT", f"user/{self.username}", self.fields)

    def authorize(self, url):
        """Sign in and consent, by the requests that the provider's own page makes. Gives the address to return to."""
        with httpx2.Client(base_url=f"{self.provider.url}/api/", verify=TLS) as browser:
            browser.post("auth", json={"username": self.username, "password": PASSWORD}).raise_for_status()
            browser.put(f"auth/grant/{CLIENT_ID}", json={"scope": " ".join(SCOPES)}).raise_for_status()
            return browser.get(f"{url}&g_continue").headers["Location"]


@pytest.fixture(scope="session")
def glewlwyd(tmp_path_factory):
    if shutil.which("glewlwyd") is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Glewlwyd is not installed")
    provider = Glewlwyd(tmp_path_factory.mktemp("glewlwyd"))
    try:
        yield provider.set_up()
    finally:
        provider.stop()
