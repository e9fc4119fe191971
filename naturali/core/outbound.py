"""HTTP clients for addresses that users chose: tools, providers and webhooks.

The address is checked where the socket is opened, so neither a redirect nor a DNS answer that changes can get round it.
"""

import ipaddress
import socket
import ssl
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any
from urllib.parse import urlsplit

import httpcore2
import httpx2
from django.conf import settings

from naturali.core.errors import Invalid
from naturali.core.watching import WatchedStream

_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = ipaddress.IPv6Network("2000::/3")
# Not public, though some versions of Python say so: protocol assignments, Teredo, 6to4, and Azure's host agent.
_NOT_PUBLIC = [
    ipaddress.ip_network(network)
    for network in ("192.0.0.0/24", "2001::/23", "2002::/16", "168.63.129.16/32")
]


def check_url(url: str, *, field: str) -> str:
    try:
        parts = urlsplit(url)
        is_usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable:
        raise Invalid(f"{field} must start with http:// or https://.", field=field)
    return url


def permitted_addresses(host: str, port: int) -> list[str]:
    try:
        found = [str(info[4][0]) for info in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError):
        raise httpcore2.ConnectError(f"The name {host} was not found.") from None
    permitted = [
        address
        for address in found
        if _is_permitted(address) or (address, port) == settings.NATURALI_OWN_ADDRESS
    ]
    if not permitted:
        raise httpcore2.ConnectError(
            f"{host} is a private address. The operator can allow it with NATURALI_ALLOWED_NETWORKS."
        )
    return permitted


def _is_permitted(text: str) -> bool:
    address = ipaddress.ip_address(text)
    address = getattr(address, "ipv4_mapped", None) or address
    allowed = (ipaddress.ip_network(network, strict=False) for network in settings.NATURALI_ALLOWED_NETWORKS)
    return _is_public(address) or any(address in network for network in allowed)


def _is_public(address: ipaddress.IPv4Address | ipaddress.IPv6Address) -> bool:
    if address in _NAT64:  # how a host with only IPv6 reaches IPv4
        return _is_public(ipaddress.IPv4Address(address.packed[-4:]))
    if address.version == 6 and address not in _GLOBAL_UNICAST:
        return False
    if any(address in network for network in _NOT_PUBLIC):
        return False
    return address.is_global and not address.is_multicast


class _Backend(httpcore2.SyncBackend):
    def connect_tcp(self, host: str, port: int, *args: Any, **kwargs: Any) -> httpcore2.NetworkStream:
        *others, last = permitted_addresses(host, port)
        for address in others:
            try:
                return WatchedStream(super().connect_tcp(address, port, *args, **kwargs))
            except httpcore2.ConnectError:
                continue
        return WatchedStream(super().connect_tcp(last, port, *args, **kwargs))


class _AsyncBackend(httpcore2.AnyIOBackend):
    async def connect_tcp(
        self, host: str, port: int, *args: Any, **kwargs: Any
    ) -> httpcore2.AsyncNetworkStream:
        *others, last = permitted_addresses(host, port)
        for address in others:
            try:
                return await super().connect_tcp(address, port, *args, **kwargs)
            except httpcore2.ConnectError:
                continue
        return await super().connect_tcp(last, port, *args, **kwargs)


def _connect_through(transport: Any, backend: _Backend | _AsyncBackend) -> None:
    """httpx has no public way to pass a backend. If this private one goes, no client may run unguarded."""
    pool = transport._pool  # noqa: SLF001
    if not hasattr(pool, "_network_backend"):
        raise RuntimeError("This version of httpcore2 cannot be kept from private addresses.")
    pool._network_backend = backend  # noqa: SLF001


@cache
def _tls() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


@cache
def http_client() -> httpx2.Client:
    """The process's shared client. It keeps no cookies, since projects share it, and follows no redirects."""
    transport = httpx2.HTTPTransport(verify=_tls(), limits=httpx2.Limits(max_keepalive_connections=50))
    _connect_through(transport, _Backend())
    return httpx2.Client(transport=transport, cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])))


def async_http_client(**options: Any) -> httpx2.AsyncClient:
    transport = httpx2.AsyncHTTPTransport(verify=_tls())
    _connect_through(transport, _AsyncBackend())
    return httpx2.AsyncClient(transport=transport, **options)
