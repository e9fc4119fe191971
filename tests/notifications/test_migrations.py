import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from naturali.jobs.models import OutboxEntry
from naturali.projects.models import User
from wiki.detectors import Finding
from wiki.models import Signal
from wiki.services.signals import sync_signals


@pytest.mark.django_db(transaction=True)
def test_choices_and_unsent_messages_outlast_the_upgrade(
    mail, owner, member, reviewer, endpoint, hold, settings, run_jobs
):
    owner.api.post("webhooks", {"url": endpoint.url})
    project_id, item = owner.project.id, hold()
    sync_signals(project_id, Signal.Kind.NEVER_FIRES, [Finding("one", "This rule never fires.")])
    card, signal = (
        f"/p/{project_id}/approvals/{item.id}",
        f"/p/{project_id}/signals/{Signal.objects.get().id}",
    )
    OutboxEntry.objects.filter(name="notifications.email_reviewers").delete()
    executor = MigrationExecutor(connection)
    today = executor.loader.graph.leaf_nodes()
    try:
        old = executor.migrate(
            [("notifications", "0003_webhooks_in_use"), ("projects", "0005_single_sign_on")]
        ).apps
        old.get_model("projects", "User").objects.filter(pk=member.user.pk).update(emails_enabled=False)
        for name, *arguments in [
            ("email_reviewers", "Never fires", signal),
            ("email_reviewers", "Refund", card, ["ana", ""]),
            ("email_reviewer", reviewer.user.pk, "Never fires", signal, None),
        ]:
            OutboxEntry.objects.create(name=f"notifications.{name}", args=[project_id, *arguments])
    finally:
        MigrationExecutor(connection).migrate(today)

    run_jobs()

    assert dict(User.objects.values_list("name", "emails")) == {
        "Owner": "at_once",
        "Member": "never",
        "Reviewer": "at_once",
    }
    assert mail.inboxes() == ["owner", "owner", "reviewer", "reviewer", "reviewer"]
    assert [card in email.get_content() for email in mail.to("owner")] == [False, True]
    links = [request.json["url"] for request in endpoint.received]
    assert links == [settings.NATURALI_PUBLIC_URL + path for path in (card, signal)]
