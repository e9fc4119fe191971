"""Each turn's own copies become pointers to shared parts.

It builds trees with today's code, so that new turns share with old ones. Any tree reads as its pieces joined,
so a later change to how they are cut or joined does this no harm.
"""

import json
from itertools import islice
from typing import Any

from django.apps.registry import Apps
from django.db import migrations

from naturali.turns.parts.formats import LINES, NAMES, OBJECT, TEXT
from naturali.turns.parts.trees import Node, Trees

BATCH = 20  # turns; one can hold megabytes
LOOKED_UP_AT_ONCE = 900


def move_into_parts(apps: Apps, schema_editor: object) -> None:
    turns: Any = apps.get_model("turns", "Generation").objects  # as it was
    # In this order a batch holds neighbours, whose parts are mostly the same.
    in_order = turns.exclude(transcript=None).order_by("project", "end_user", "occurred_at")
    pending = in_order.values_list("pk", flat=True).iterator()
    while ids := list(islice(pending, BATCH)):
        _move_batch(apps, turns.filter(pk__in=ids).select_related("transcript"))
    # PostgreSQL keeps what a dropped column held, where erasing could not reach it.
    turns.exclude(prior_calls=[]).update(prior_calls=[])


def _move_batch(apps: Apps, turns: Any) -> None:
    """Pointers are set before their parts exist, as foreign keys are checked at the commit."""
    trees_by_owner: dict[tuple[str, str], Trees] = {}
    trees_by_turn = {}
    for turn in turns:
        owner = _owner_of(turn)
        trees_by_turn[turn.pk] = trees_by_owner.setdefault((turn.project_id, owner), Trees(owner))
        _move_transcript(turn, trees_by_turn[turn.pk])
    steps = apps.get_model("turns", "Step").objects.filter(generation__in=trees_by_turn, kind="turns.model")
    for step_id in list(steps.values_list("pk", flat=True)):  # one at a time: each may hold a whole history
        step = steps.get(pk=step_id)
        _move_step(step, trees_by_turn[step.generation_id])
    for (project_id, _), trees in trees_by_owner.items():
        _insert_missing(apps.get_model("turns", "Part"), project_id, trees.nodes)


def _owner_of(turn: Any) -> str:
    while not (turn.end_user or turn.conversation_id) and turn.initiator:
        turn = turn.initiator
    return json.dumps(
        [turn.project_id, turn.tenant, turn.end_user, None if turn.end_user else turn.conversation_id]
    )


def _move_transcript(turn: Any, trees: Trees) -> None:
    transcript = turn.transcript
    transcript.input_count = len(transcript.input)
    transcript.input_part_id = trees.add(LINES.write(transcript.input))
    transcript.output_part_id = trees.add(LINES.write(transcript.output))
    transcript.instructions_part_id = trees.add(TEXT.write(transcript.instructions))
    transcript.context_part_id = trees.add(TEXT.write(transcript.context))
    transcript.tool_names_part_id = trees.add(NAMES.write(turn.tool_names))
    transcript.prior_calls_part_id = trees.add(LINES.write(turn.prior_calls))
    transcript.input, transcript.output, transcript.instructions, transcript.context = [], [], "", ""
    transcript.save()


def _move_step(step: Any, trees: Trees) -> None:
    if not step.data:  # erased
        return
    step.parameters_part_id = trees.add(OBJECT.write(step.data["parameters"]))
    step.data["parameters"] = None
    if "input" in step.data["sent"]:
        step.input_part_id = trees.add(LINES.write(step.data["sent"]["input"]))
        step.data["sent"]["input"] = None
    step.save(update_fields=["data", "parameters_part", "input_part"])


def _insert_missing(Part: Any, project_id: str, nodes: dict[str, Node]) -> None:
    pending = iter(nodes.items())
    while some := dict(islice(pending, LOOKED_UP_AT_ONCE)):
        stored = {id.hex for id in Part.objects.filter(pk__in=some).values_list("pk", flat=True)}
        Part.objects.bulk_create(
            Part(id=id, project_id=project_id, text=text, left_id=left, right_id=right)
            for id, (text, left, right) in some.items()
            if id not in stored
        )


class Migration(migrations.Migration):
    dependencies = [("turns", "0006_parts")]
    operations = [migrations.RunPython(move_into_parts)]
