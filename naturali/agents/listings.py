"""What each MCP server offers, remembered so that turns seldom wait for it."""

import logging
import threading
import time
from dataclasses import dataclass, replace

from django.core.cache import cache

from naturali.agents.calling import LISTING_TIMEOUT_SECONDS
from naturali.agents.mcp import McpFailure, McpServer, Operation
from naturali.agents.models import Tool
from naturali.core.db import release_connection

logger = logging.getLogger(__name__)

FRESH_SECONDS = 60
RETRY_SECONDS = 15
KEEP_SECONDS = 86_400
PATIENCE_SECONDS = 5  # of a turn, for a server whose earlier answer or failure is known


@dataclass(frozen=True, slots=True)
class Listing:
    operations: list[Operation] | None = None  # None until the server has answered once
    problem: str = ""  # why the latest attempt failed
    ask_again_at: float = 0


def listing_of(tool: Tool, *, retry_now: bool = False) -> Listing:
    """While the server is down its last answer stands, so the model hears of the fault when it calls.

    With `retry_now`, a recent failure does not count, and the server gets all the time that it needs.
    """
    key = f"mcp-listing:{tool.project_id}:{tool.id}:{tool.updated_at.timestamp()}"
    known: Listing = cache.get(key, Listing())
    if time.time() < known.ask_again_at and not (retry_now and known.problem):
        return known
    server = McpServer(tool, timeout_seconds=LISTING_TIMEOUT_SECONDS)
    if retry_now or known == Listing():
        return _ask(server, tool, key)
    # Other turns use what is known meanwhile, and a slow answer still serves the later ones.
    cache.set(key, replace(known, ask_again_at=time.time() + LISTING_TIMEOUT_SECONDS), KEEP_SECONDS)
    asking = threading.Thread(target=_ask, args=[server, tool, key], name="mcp-listing", daemon=True)
    asking.start()
    release_connection()
    asking.join(PATIENCE_SECONDS)
    latest: Listing = cache.get(key, known)
    return latest


def _ask(server: McpServer, tool: Tool, key: str) -> Listing:
    try:
        listing = Listing(server.list_operations(), "", time.time() + FRESH_SECONDS)
    except McpFailure as failure:
        logger.warning("The operations of the tool %s are unknown: %s", tool.id, failure)
        listing = Listing(cache.get(key, Listing()).operations, str(failure), time.time() + RETRY_SECONDS)
    cache.set(key, listing, KEEP_SECONDS)
    return listing
