"""Reading the operator's settings."""

import ipaddress
import os
import re
import secrets
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit
from zoneinfo import ZoneInfo

import dj_database_url
from django.core.exceptions import ImproperlyConfigured
from django.utils.crypto import salted_hmac
from filelock import FileLock

from naturali.core.actor import PEOPLE_ROLES
from naturali.core.files import write_private_file
from naturali.core.single_sign_on import GroupRole, SingleSignOn


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def flag(name: str) -> bool:
    return text(name).lower() in ("1", "true", "yes", "on")


def switch(name: str, *, default: bool) -> bool:
    """A flag on which safety depends, so that a misspelt value is refused and not read as off."""
    value = text(name).lower()
    if not value:
        return default
    if not flag(name) and value not in ("0", "false", "no", "off"):
        raise ImproperlyConfigured(f"{name} must be on or off, not “{text(name)}”.")
    return flag(name)


def items(name: str) -> list[str]:
    return [item.strip() for item in text(name).split(",") if item.strip()]


def number(name: str, default: int, *, least: int = 1, most: int | None = None) -> int:
    value = text(name, str(default))
    if not value.isdecimal() or int(value) < least:
        raise ImproperlyConfigured(f"{name} must be a whole number, {least} or more, not “{value}”.")
    if most is not None and int(value) > most:
        raise ImproperlyConfigured(f"{name} must be {most} or less, not “{value}”.")
    return int(value)


def choice(name: str, default: str, *others: str) -> str:
    value = text(name, default).lower()
    if value not in (default, *others):
        raise ImproperlyConfigured(f"{name} must be {', '.join(others)} or {default}, not “{text(name)}”.")
    return value


def forget(*prefixes: str, but: tuple[str, ...] = ()) -> None:
    for name in [name for name in os.environ if name.startswith(prefixes) and not name.startswith(but)]:
        del os.environ[name]


def time_zone() -> str:
    name = text("NATURALI_TIME_ZONE", "UTC")
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(name).key
    raise ImproperlyConfigured(f"NATURALI_TIME_ZONE must be a name such as Europe/Lisbon, not “{name}”.")


def data_dir(default: Path) -> Path:
    path = Path(text("NATURALI_DATA_DIR", str(default))).expanduser().resolve()
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable(path, error.strerror) from None
    if not os.access(path, os.W_OK | os.X_OK):
        raise _unwritable(path, "Permission denied")
    return path


def _unwritable(folder: Path, cause: str | None) -> ImproperlyConfigured:
    return ImproperlyConfigured(
        f"Cannot write to {folder}: {cause}. Set NATURALI_DATA_DIR to another folder."
    )


def database(data_dir: Path) -> dict[str, Any]:
    """No error repeats the address, which holds a password."""
    if not (url := text("DATABASE_URL")):
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": data_dir / "naturali.sqlite3"}
    with suppress(ValueError):
        config = dict(dj_database_url.parse(url))
        if config["NAME"] and url.startswith(("postgres://", "postgresql://", "sqlite://")):
            return config
    raise ImproperlyConfigured(
        "DATABASE_URL must look like postgres://user:password@host:5432/name, "
        "with any special characters in the password percent-encoded."
    )


def broker_url() -> str:
    url = text("NATURALI_BROKER_URL", "memory://localhost")
    if not url.startswith(("redis://", "rediss://", "memory://")):
        raise ImproperlyConfigured("NATURALI_BROKER_URL must look like redis://host:6379/0.")
    if url.startswith("rediss://"):
        return _checking_certificates(url)
    return url


def _checking_certificates(url: str) -> str:
    """Celery checks nothing unless the address asks it to. The operator's own options still win."""
    parts = urlsplit(url)
    options = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true", **dict(parse_qsl(parts.query))}
    return parts._replace(query=urlencode(options)).geturl()


def broker_key_prefix(secret_key: str, database_name: object) -> str:
    """The same in every process of an installation, and in no other that may share its Redis."""
    mark = salted_hmac("naturali.broker", str(database_name), secret_key, algorithm="sha256")
    return f"naturali:{mark.hexdigest()[:12]}:"


def generates_secret_key() -> bool:
    return not text("NATURALI_SECRET_KEY")


def stored_secret_key(data_dir: Path) -> str:
    """Generated once. It signs sessions and encrypts secrets, so it is saved beside every backup."""
    path = data_dir / "secret_key"
    try:
        with FileLock(data_dir / "secret_key.lock"):
            if not path.exists() or not path.stat().st_size:
                replace_secret_key(data_dir, secrets.token_urlsafe(50))
            return path.read_text().strip()
    except OSError as error:
        raise _unwritable(data_dir, error.strerror) from None


def replace_secret_key(data_dir: Path, key: str) -> None:
    write_private_file(data_dir / "secret_key", key)


def last_url(data_dir: Path) -> str:
    """Where `naturali serve` last listened, so that other commands print links that work."""
    path = data_dir / "last_url"
    stored = path.read_text().strip() if path.exists() else ""
    return stored or "http://127.0.0.1:8000"


def allowed_networks() -> list[str]:
    """Private networks that tools, providers and webhooks may call."""
    networks = items("NATURALI_ALLOWED_NETWORKS")
    for network in networks:
        try:
            ipaddress.ip_network(network, strict=False)
        except ValueError:
            message = (
                f"NATURALI_ALLOWED_NETWORKS takes addresses and ranges such as 10.0.0.0/8, not “{network}”."
            )
            raise ImproperlyConfigured(message) from None
    return networks


def local_networks(public_url: str, host: str) -> list[str]:
    """Loopback, while only this machine can reach a server that listens on `host`, so that local models work."""
    names = {urlsplit(public_url).hostname, host, *items("NATURALI_ALLOWED_HOSTS")}
    if names <= {"localhost", "127.0.0.1", "::1", "[::1]"}:
        return ["127.0.0.0/8", "::1/128"]
    return []


def single_sign_on() -> SingleSignOn | None:
    """The provider is not asked here, so that the server starts while it is down."""
    given = sorted(name for name in os.environ if name.startswith("NATURALI_OIDC_") and text(name))
    if not given:
        return None
    needed = ("NATURALI_OIDC_ISSUER", "NATURALI_OIDC_CLIENT_ID", "NATURALI_OIDC_CLIENT_SECRET")
    if missing := [name for name in needed if name not in given]:
        raise ImproperlyConfigured(
            f"{given[0]} is set, so single sign-on also needs {' and '.join(missing)}."
        )
    domains = _oidc_domains()
    trusts_domains = switch("NATURALI_OIDC_TRUST_DOMAINS", default=False)
    if trusts_domains and not domains:
        raise ImproperlyConfigured("NATURALI_OIDC_TRUST_DOMAINS needs the domains in NATURALI_OIDC_DOMAINS.")
    more_scopes = text("NATURALI_OIDC_SCOPES").replace(",", " ").split()
    return SingleSignOn(
        issuer=_oidc_issuer(),
        client_id=text("NATURALI_OIDC_CLIENT_ID"),
        client_secret=text("NATURALI_OIDC_CLIENT_SECRET"),
        name=text("NATURALI_OIDC_NAME", "single sign-on"),
        scopes=tuple(dict.fromkeys(["openid", "email", "profile", *more_scopes])),
        domains=domains,
        trusts_domains=trusts_domains,
        group_roles=_oidc_group_roles(),
        groups_claim=text("NATURALI_OIDC_GROUPS_CLAIM", "groups"),
        groups_separator=text("NATURALI_OIDC_GROUPS_SEPARATOR"),
        session_lifetime=timedelta(hours=number("NATURALI_OIDC_SESSION_HOURS", 12, most=24 * 365)),
        key_lifetime=timedelta(days=number("NATURALI_OIDC_KEY_DAYS", 30, least=0, most=3650)) or None,
    )


def passwords(provider: SingleSignOn | None) -> bool:
    are_on = switch("NATURALI_PASSWORDS", default=True)
    if not are_on and provider is None:
        raise ImproperlyConfigured(
            "NATURALI_PASSWORDS is off, so set NATURALI_OIDC_ISSUER for another way in."
        )
    return are_on


def _oidc_issuer() -> str:
    """No error repeats the value, in case the secret was pasted there."""
    issuer = text("NATURALI_OIDC_ISSUER")
    if "/.well-known/" in issuer:
        raise ImproperlyConfigured("NATURALI_OIDC_ISSUER must end before /.well-known/.")
    with suppress(ValueError):
        parts = urlsplit(issuer)
        is_local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
        is_plain = parts.hostname and parts.port != 0 and not re.search(r"[\s@?#]", issuer)
        if is_plain and (parts.scheme == "https" or is_local):
            return issuer
    raise ImproperlyConfigured(
        "NATURALI_OIDC_ISSUER must look like https://login.example.com/realms/acme. Only loopback may use http."
    )


def _oidc_domains() -> frozenset[str]:
    domains = [domain.lower() for domain in items("NATURALI_OIDC_DOMAINS")]
    for domain in domains:
        if not re.fullmatch(r"[a-z0-9-]+(\.[a-z0-9-]+)+", domain):
            raise ImproperlyConfigured(
                f"NATURALI_OIDC_DOMAINS takes names such as example.com, not “{domain}”."
            )
    return frozenset(domains)


def _oidc_group_roles() -> tuple[GroupRole, ...]:
    """Parted by semicolons, as the name of a directory's group holds commas."""
    entries = [entry.strip() for entry in re.split(r"[;\n]", text("NATURALI_OIDC_GROUPS"))]
    return tuple(_group_role(entry) for entry in entries if entry)


def _group_role(entry: str) -> GroupRole:
    """A project goes by its id, as anyone can give a project any name."""
    found = re.fullmatch(r"(.{1,255}?)\s*=\s*(proj_\w+):(\w+)", entry)
    if not found or re.search(r"=\s*proj_", found[1]):
        raise ImproperlyConfigured(
            "NATURALI_OIDC_GROUPS takes GROUP=PROJECT_ID:ROLE, such as support=proj_V1StGXR8Z5jdHi6B:reviewer, "
            f"with semicolons between them, not “{entry}”."
        )
    if found[3] not in PEOPLE_ROLES:
        raise ImproperlyConfigured(
            f"A role in NATURALI_OIDC_GROUPS is one of {', '.join(PEOPLE_ROLES)}, not “{found[3]}”."
        )
    return GroupRole(*found.groups())
