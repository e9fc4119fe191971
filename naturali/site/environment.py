"""Reading the operator's settings."""

import ipaddress
import os
import secrets
from pathlib import Path
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def flag(name: str) -> bool:
    return text(name).lower() in ("1", "true", "yes", "on")


def items(name: str) -> list[str]:
    return [item.strip() for item in text(name).split(",") if item.strip()]


def number(name: str, default: int) -> int:
    try:
        return int(text(name, str(default)))
    except ValueError:
        raise ImproperlyConfigured(f"{name} must be a whole number, not “{text(name)}”.") from None


def stored_secret_key(data_dir: Path) -> str:
    """Generated once. It signs sessions and encrypts secrets, so it belongs in every backup."""
    path = data_dir / "secret_key"
    with FileLock(data_dir / "secret_key.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()


def last_url(data_dir: Path) -> str:
    """Where `naturali serve` last listened, so that other commands print links that work."""
    path = data_dir / "last_url"
    return (path.read_text().strip() if path.exists() else "") or "http://127.0.0.1:8000"


def allowed_networks(public_url: str, host: str) -> list[str]:
    """Private networks that tools, providers and webhooks may call.

    Loopback is open while only this machine can reach the server, so that local models work.
    """
    is_local = {urlsplit(public_url).hostname, host} <= {"localhost", "127.0.0.1", "::1"}
    networks = items("NATURALI_ALLOWED_NETWORKS")
    for network in networks:
        try:
            ipaddress.ip_network(network, strict=False)
        except ValueError:
            message = (
                f"NATURALI_ALLOWED_NETWORKS takes addresses and ranges such as 10.0.0.0/8, not “{network}”."
            )
            raise ImproperlyConfigured(message) from None
    return networks + (["127.0.0.0/8", "::1/128"] if is_local else [])
