"""Reads the sentences of stored items one last time."""

from typing import Any

from django.db import migrations

OVERTAKEN = "No longer needed: the agent tried again, and this time the rules let the call through."
HEARD = "The agent took this from a conversation, so the words may be a customer's: "


def mark_overtaken(apps: Any, schema_editor: Any) -> None:
    items = apps.get_model("approvals", "Approval").objects
    items.filter(status="expired", resolution_reason=OVERTAKEN).update(was_overtaken=True)


def keep_heard_words(apps: Any, schema_editor: Any) -> None:
    items = apps.get_model("approvals", "Approval").objects
    heard = items.filter(origin="rule_proposal", reasoning__startswith=HEARD)
    for pk, reasoning in list(heard.values_list("pk", "reasoning")):
        in_quotes = reasoning.removeprefix(HEARD)
        items.filter(pk=pk).update(heard_words=in_quotes[1:-1])


def keep_check_evidence(apps: Any, schema_editor: Any) -> None:
    items = apps.get_model("approvals", "Approval").objects
    actions = dict(apps.get_model("wiki", "ProceduralRule").objects.values_list("pk", "action"))
    held = items.filter(origin="tool_call").exclude(reasoning="")
    for pk, evidence, rule_ids in list(held.values_list("pk", "reasoning", "rule_ids")):
        for rule_id in rule_ids:
            if rule_id in actions:
                evidence = evidence.replace(f"Rule: {actions[rule_id]}", "")
        if evidence.strip():
            items.filter(pk=pk).update(check_evidence=evidence.strip())


class Migration(migrations.Migration):
    dependencies = [("approvals", "0008_fields_for_what_prose_said")]
    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (mark_overtaken, keep_heard_words, keep_check_evidence)
    ]
