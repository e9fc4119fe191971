"""`python -m naturali.bench STEP [SIZE]` works on the database under test, and prints JSON."""

import json
import sys
from collections.abc import Callable
from typing import Any

import django

django.setup()

from naturali.bench import memories, project, rule_speed, surroundings  # noqa: E402

STEPS: list[Callable[..., Any]] = [
    project.set_up,
    project.grow_rules,
    project.grow_turns,
    memories.grow_memories,
    memories.measure_recall,
    rule_speed.measure_rules,
    surroundings.add_surroundings,
    surroundings.add_approved_calls,
    surroundings.backtest_every_rule,
]

name, *sizes = sys.argv[1:]
sys.stdout.write(json.dumps({step.__name__: step for step in STEPS}[name](*map(int, sizes))))
