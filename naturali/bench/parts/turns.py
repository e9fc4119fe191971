from functools import partial
from statistics import median, median_high, quantiles

from naturali.bench import texts
from naturali.bench.client import Client
from naturali.bench.installation import Installation
from naturali.bench.parts.base import Column
from naturali.bench.timing import in_turns

MAX_STATEMENTS = 60


def measure(column: Column, site: Installation) -> None:
    client = Client(site)
    floor, begin, _, gate, complete = in_turns(
        column.rounds(300), client.floor, client.begin, client.look_up, client.refund, client.complete
    )
    column.against_floor("Begin a turn", median(begin), floor, 1.8)
    column.add_ratio("Begin a turn, p99", quantiles(begin, n=100)[-1], median(begin), 4, "the median")
    column.against_floor("Gate a tool call", median(gate), floor, 1.5)
    column.against_floor("Complete a turn", median(complete), floor, 0)

    works = (partial(work, texts.long_question) for work in (client.floor, client.begin))
    floor, begin = in_turns(column.rounds(40), *works)
    column.against_floor("Begin a turn, three sentences", median(begin), floor, 3)

    short, long = in_turns(column.rounds(20), client.begin, partial(client.begin, texts.email))
    column.add_ratio("Begin a turn with a 20 KB message", median(long), median(short), 15, "a short one")

    counting = Client(site, counted=True)
    count = median_high(_count_statements(counting) for _ in range(30))
    work = "SQL statements for begin, two gates, two results and complete"
    column.add(work, str(MAX_STATEMENTS), str(count), met=count <= MAX_STATEMENTS)


def _count_statements(client: Client) -> int:
    before = client.statements
    client.whole_turn()
    return client.statements - before
