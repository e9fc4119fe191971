"""What we use of a library beyond its documented API. A failure here says that an upgrade has changed it."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import httpcore2
import httpx2
import pytest
from celery.exceptions import WorkerShutdown
from celery.worker import state
from django.db.backends.postgresql.base import DatabaseWrapper


class BackendUsed(Exception):
    pass


def test_httpx_connects_through_the_network_backend_of_its_pool(endpoint):
    """naturali/core/outbound.py keeps clients from private addresses there."""

    class Backend(httpcore2.SyncBackend):
        def connect_tcp(self, *args, **kwargs):
            raise BackendUsed

    transport = httpx2.HTTPTransport()
    transport._pool._network_backend = Backend()
    with pytest.raises(BackendUsed):
        httpx2.Client(transport=transport).get(endpoint.url)


def test_async_httpx_connects_through_the_network_backend_of_its_pool(endpoint):
    class Backend(httpcore2.AnyIOBackend):
        async def connect_tcp(self, *args, **kwargs):
            raise BackendUsed

    transport = httpx2.AsyncHTTPTransport()
    transport._pool._network_backend = Backend()
    request = httpx2.AsyncClient(transport=transport).get(endpoint.url)
    # In a thread of its own, since the browser tests leave an event loop running in this one.
    with ThreadPoolExecutor() as thread, pytest.raises(BackendUsed):
        thread.submit(asyncio.run, request).result()


def test_django_reads_the_body_from_the_stream_of_a_request(rf):
    """naturali/api/middleware.py puts a chunked body there."""
    request = rf.post("/", b"old", content_type="text/plain")
    request._stream = BytesIO(b"new")
    assert request.body == b"new"


def test_djangos_postgresql_backend_offers_its_pool():
    """naturali/server/postgres/base.py has it drop its dead connections."""
    assert isinstance(DatabaseWrapper.pool, property)


def test_a_celery_worker_stops_when_its_state_says_so(monkeypatch):
    """naturali/jobs/worker.py sets this, as Celery's own signal handlers do, to stop a worker in a thread."""
    state.maybe_shutdown()
    monkeypatch.setattr(state, "should_stop", 0)
    with pytest.raises(WorkerShutdown):
        state.maybe_shutdown()
