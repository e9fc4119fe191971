from typing import Any

from django.db import migrations

from wiki.migrations._first_release import fingerprint, upgrade_body, upgrade_rule

FILTERS = ("agent_id", "role", "tenant", "end_user")


def upgrade_rules(apps: Any, schema_editor: Any) -> None:
    """In place, revisions too: restoring one must not bring back a check that a refusal passes."""
    rules = apps.get_model("wiki", "ProceduralRule")._base_manager
    for rule in list(rules.filter(trigger__type="tool").defer("vectors")):
        scope = {name: getattr(rule, name) for name in FILTERS} | {"global": rule.is_global}
        scope = {name: value for name, value in scope.items() if value}
        old = {"trigger": rule.trigger, "action": rule.action, "check": rule.check_json, "scope": scope}
        new = upgrade_rule(old, rule.action)
        body = upgrade_body(rule.body, old, new)
        if (new, body) != (old, rule.body):
            rules.filter(pk=rule.pk).update(
                trigger=new["trigger"], check_json=new["check"], body=body, fingerprint=fingerprint(new)
            )

    revisions = apps.get_model("wiki", "Revision").objects
    for id, old, body in list(revisions.filter(rule__trigger__type="tool").values_list("pk", "rule", "body")):
        new = upgrade_rule(old, old["action"])
        revisions.filter(pk=id).update(rule=new, body=upgrade_body(body, old, new))


class Migration(migrations.Migration):
    dependencies = [("wiki", "0004_revision_place_and_import_key")]

    operations = [migrations.RunPython(upgrade_rules, migrations.RunPython.noop)]
