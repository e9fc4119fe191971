from functools import partial
from statistics import median

from naturali.bench.client import Client, time_ms
from naturali.bench.installation import Installation
from naturali.bench.parts.base import Column
from naturali.bench.timing import direct_stream, first_token_ms, in_turns, open_streams, sample
from naturali.bench.upstream import QUICK, upstream

STREAMS = 50


def measure(column: Column, site: Installation) -> None:
    client = Client(site)
    with upstream() as model:
        agent_id = client.add_gateway_agent("Gateway", model.url, recalls=True)
        calls = []

        def through() -> float:
            before, ms = model.calls, first_token_ms(partial(client.stream, agent_id, QUICK))
            calls.append(model.calls - before)
            return ms

        direct = partial(first_token_ms, direct_stream(model))
        floor, gateway, bare = sample(column.rounds(40), partial(time_ms, client.floor), through, direct)
        column.against_floor(
            "Gateway: added time to the first token", median(gateway) - median(bare), floor, 4
        )
        column.add("Gateway: upstream calls for a reply", "1", str(max(calls)), met=max(calls) == 1)
        alone = _begin_ms(column, site)
        with open_streams(site, model, agent_id, STREAMS):
            beside = _begin_ms(column, site)
    column.add_ratio(f"Begin a turn beside {STREAMS} open streams", beside, alone, 2, "without them")


def _begin_ms(column: Column, site: Installation) -> float:
    client = Client(site)
    return median(in_turns(column.rounds(80), client.begin, client.complete)[0])
