"""The benchmark's project: its agent, rules and stored turns."""

from collections import Counter
from datetime import timedelta
from random import Random
from typing import Any

import numpy as np
from django.conf import settings
from django.db import connection
from django.test import Client

from memory.services.stores import create_store
from memory.services.writing import Fact, write_memory
from naturali.agents.services.agents import create_agent
from naturali.bench import texts
from naturali.bench.bulk import bulk_loading, copy_row
from naturali.core import clock
from naturali.embeddings import get_embedder
from naturali.projects.models import Project
from naturali.projects.selectors.projects import user_actor
from naturali.projects.services.accounts import ensure_user
from naturali.projects.services.keys import create_project_key
from naturali.projects.services.projects import create_project
from naturali.server.schema import migrate
from naturali.turns.models import Generation, Step
from wiki.engine.encoder import encoder_for, pack
from wiki.engine.spec import RuleSpec
from wiki.models import Firing, ProceduralRule, RuleTally, Space
from wiki.services.rules import columns_of, create_rule, touch_rules
from wiki.services.tallies import fold_firings
from wiki.triggers.keyword import Keyword
from wiki.triggers.semantic import Semantic

FIRINGS_PER_TURN = 5
HISTORY = timedelta(days=30)

_STANDING_RULES: list[dict[str, Any]] = [
    {
        "trigger": {"type": "always"},
        "action": "Thank the customer.",
        "check": {"type": "says", "phrases": ["thank"]},
    },
    {
        "trigger": {"type": "tool", "tools": ["issue_refund"]},
        "action": "Look the order up first.",
        "check": {"type": "called_before", "tools": ["lookup_order"], "same_args": ["order_id"]},
        "mode": "block",
    },
]


def set_up() -> dict[str, str]:
    """Returns what a client needs: ids, an API key and a signed-in browser's cookie."""
    migrate()
    with connection.cursor() as cursor:
        cursor.execute("CREATE TABLE bench_floor (text text)")
    user = ensure_user("bench@example.com")
    actor = user_actor(user, create_project(user=user, fields={"name": "Benchmark"}).id)
    store = create_store(actor=actor, fields={"name": "Customers"})
    write_memory(actor=actor, store_id=store.id, fact=Fact(texts.fact(0)))
    fields = {"name": "Support", "knowledge_config": {"memory_store_ids": [store.id]}}
    rules = [create_rule(actor=actor, fields=rule) for rule in _STANDING_RULES]
    browser = Client()
    browser.force_login(user)
    return {
        "project": actor.project_id,
        "agent": create_agent(actor=actor, fields=fields).id,
        "store": store.id,
        "rule": rules[0].id,
        "space": rules[0].space_id or "",
        "token": create_project_key(actor=actor, name="Benchmark", role="admin")[1],
        "cookie": f"{settings.SESSION_COOKIE_NAME}={browser.cookies[settings.SESSION_COOKIE_NAME].value}",
    }


def grow_rules(total: int) -> None:
    with bulk_loading():
        numbers = range(ProceduralRule.objects.count(), total)
        add_rules(Project.objects.get(), numbers, Space.objects.first())


def add_rules(project: Project, numbers: range, space: Space | None = None) -> None:
    """Half by meaning and half by keyword. Beyond the topics, rules get random vectors and never fire."""
    embedder, random = get_embedder(), np.random.default_rng(0)
    for number in numbers:
        deed, colour, thing = texts.TOPICS[number % len(texts.TOPICS)]
        if number >= len(texts.TOPICS):
            thing += f" mark {number}"
        by_meaning = Semantic(text=f"the user wants to {deed} a {colour} {thing}")
        trigger = (
            by_meaning if number % 2 else Keyword(phrases=(f"{deed} my {colour} {thing}", f"code{number}"))
        )
        columns = columns_of(RuleSpec(trigger, f"Follow procedure {number}.", title=f"Procedure {number}"))
        if trigger is by_meaning and number >= len(texts.TOPICS):
            vector = random.normal(scale=embedder.dimensions**-0.5, size=(1, embedder.dimensions))
            columns["vectors"] = pack(vector.astype(np.float32))
            columns["vectors_key"] = encoder_for(embedder).key_of(by_meaning)
        ProceduralRule.objects.create(project=project, space=space, type="rule", version=1, **columns)
    touch_rules(project.id)


def grow_turns(total: int) -> dict[str, str]:
    """Copies of the latest turn, spread over a month, with firings to make five a turn. Returns its ids."""
    turn = Generation.objects.filter(status=Generation.Status.COMPLETED).latest("occurred_at")
    numbers, now = range(Generation.objects.count(), total), clock.now()
    times = {f"gen_{n:016d}": now - HISTORY * (n - numbers.start + 1) / len(numbers) for n in numbers}
    stored = {id: connection.ops.adapt_datetimefield_value(time) for id, time in times.items()}
    fold_firings(turn.project_id)
    with bulk_loading():
        copy_row(
            turn,
            ["id", "trace_id", "occurred_at", "end_user", "user_text", "input_text"],
            (
                (id, id.replace("gen", "trace"), time, texts.end_user(n), *[texts.question(n)] * 2)
                for n, (id, time) in enumerate(stored.items())
            ),
        )
        for row in (turn.transcript, turn.rule_vectors, Step.objects.filter(generation=turn)[0]):
            copy_row(row, ["generation_id"], ([id] for id in times))
        _add_firings(turn, times, total * FIRINGS_PER_TURN - Firing.objects.count())
    return {"trace": turn.trace_id, "memory": f"mem_{1:016d}"}


def _add_firings(turn: Generation, times: dict[str, Any], count: int) -> None:
    """One rule fires on every turn, and the others at random. They are tallied, as the schedule would have."""
    if not times:
        return
    busiest, *others = ProceduralRule.objects.order_by("created_at").values_list("id", flat=True)
    random = Random(0)
    rows: list[tuple[Any, ...]] = []
    sums: Counter[tuple[str, Any, str]] = Counter()
    for place, (id, time) in enumerate(times.items()):
        stored = connection.ops.adapt_datetimefield_value(time)
        due = count * (place + 1) // len(times) - len(rows)
        chosen = random.sample(others, min(max(due - 1, 0), len(others)))
        for slot, rule_id in enumerate([busiest, *chosen]):
            verdict = random.choice(["followed"] * 7 + ["ignored"] * 2 + ["unchecked"])
            rows.append((f"fir_{id[-12:]}{slot:04d}", id, stored, rule_id, verdict, True))
            sums[rule_id, time.date(), verdict] += 1
    columns = ["id", "generation_id", "occurred_at", "rule_id", "verdict", "tallied"]
    copy_row(turn.firings.get(rule_id=busiest), columns, rows)
    tallies = {(tally.rule_id, tally.day): tally for tally in RuleTally.objects.all()}
    for (rule_id, day, verdict), size in sums.items():
        blank = RuleTally(project_id=turn.project_id, rule_id=rule_id, day=day, rule_version=1)
        tally = tallies.setdefault((rule_id, day), blank)
        tally.pk, tally.fired = None, tally.fired + size
        setattr(tally, verdict, getattr(tally, verdict) + size)
    RuleTally.objects.all().delete()
    RuleTally.objects.bulk_create(tallies.values(), batch_size=1000)
