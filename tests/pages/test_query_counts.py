"""The lists that no app's own tests count."""

from naturali.notifications.services.webhooks import send_test_event
from naturali.projects.services.keys import create_account_key
from naturali.projects.services.projects import create_project


def test_lists_take_as_many_queries_for_50_rows_as_for_2(owner, actor, api, agent, endpoint, count_queries):
    always = {"trigger": {"type": "always"}, "scope": {"agent_id": agent.id}}
    rule, webhook = (
        api.post("rules", always | {"action": "Say it."}),
        api.post("webhooks", {"url": endpoint.url}),
    )
    lists = ["", "search?q=say", f"agents/{agent.id}", f"rules/{rule['id']}/history", "settings/webhooks"]
    paths = [f"/p/{actor.project_id}/{path}" for path in [*lists, f"settings/webhooks/{webhook['id']}"]]

    def counts_after(numbers):
        for number in numbers:
            api.post("rules", always | {"action": f"Say {number}."})
            api.patch(f"rules/{rule['id']}", {"action": f"Say it {number} times."})
            api.post("webhooks", {"url": endpoint.url})
            send_test_event(actor=actor, webhook_id=webhook["id"])
            create_account_key(user=owner.user, name=f"Key {number}")
            create_project(user=owner.user, fields={"name": f"Project {number}"})
        return {path: count_queries(owner, path) for path in [*paths, "/projects", "/account/keys"]}

    assert counts_after(range(2)) == counts_after(range(2, 50))
