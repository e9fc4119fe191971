from typing import Any

from django.db import migrations

from wiki.migrations._first_release import proposal_key, upgrade_rule


def upgrade_proposals(apps: Any, schema_editor: Any) -> None:
    """Decided ones too, or a rejected proposal would come back under its new key."""
    actions = apps.get_model("wiki", "ProceduralRule")._base_manager.values_list("action", flat=True)
    proposals = apps.get_model("approvals", "Approval").objects.filter(origin="rule_proposal", erased_at=None)
    for item in list(proposals):
        old, rule_id = item.proposed_rule or {}, next(iter(item.rule_ids), "")
        new = upgrade_rule(old, old.get("action") or actions.filter(pk=rule_id).first() or "")
        if new != old:
            key = proposal_key(rule_id, new)
            own_key = key if item.dedup_key == item.alias_key else item.dedup_key
            proposals.filter(pk=item.pk).update(proposed_rule=new, alias_key=key, dedup_key=own_key)


class Migration(migrations.Migration):
    dependencies = [("approvals", "0005_old_results_are_no_news"), ("wiki", "0001_initial")]

    operations = [migrations.RunPython(upgrade_proposals, migrations.RunPython.noop)]
