"""The governed gateway against LiteLLM's bare proxy, in front of the same upstream."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from naturali.bench.chat import Chat, CodingAgent, Endpoint
from naturali.bench.client import Client
from naturali.bench.installation import Installation
from naturali.bench.litellm import litellm_proxy
from naturali.bench.parts.base import Column
from naturali.bench.timing import in_turns, per_second, sample
from naturali.bench.upstream import LONG_TOKENS, upstream

RULES = 75
CLIENTS = 8
PEER = "LiteLLM"


def measure(column: Column, site: Installation, litellm: Path) -> None:
    with upstream() as model, litellm_proxy(litellm, model.url) as peer, site.serving():
        client = Client(site)
        ours = client.gateway(client.add_gateway_agent("Governed", model.url, recalls=False))
        recalling = client.gateway(client.add_gateway_agent("Recalling", model.url, recalls=True))

        def compare(work: str, gateway: Endpoint, ask: Callable[[Chat], None], limit: float) -> None:
            works = (partial(ask, Chat(each)) for each in (gateway, peer))
            governed, bare = in_turns(column.rounds(150), *works, seconds=5)
            column.add_ratio(work, median(governed), median(bare), limit, PEER)

        name = f"Gateway with {RULES} rules"
        compare(f"{name}: a request", ours, Chat.ask, 1)
        for clients, words in ((1, "one client"), (CLIENTS, f"{CLIENTS} clients")):
            governed, bare = sample(5, *(partial(_requests_a_second, each, clients) for each in (ours, peer)))
            column.add_rates(f"{name}: requests a second, {words}", median(governed), median(bare), 1, PEER)
        compare(f"{name}: a request that also recalls memories", recalling, Chat.ask, 0)
        compare(f"{name}: a stream of {LONG_TOKENS} chunks", ours, Chat.stream, 0)
        governed, bare = sample(column.rounds(20), CodingAgent(ours).step_ms, CodingAgent(peer).step_ms)
        work = f"{name}: a coding agent's step, 150,000 tokens and 80 tools"
        column.add_ratio(work, median(governed), median(bare), 0, PEER)


def _requests_a_second(endpoint: Endpoint, clients: int) -> float:
    return per_second([Chat(endpoint).ask for _ in range(clients)], seconds=0.6)
