"""A webhook's signing secret, when the installation's secret key changes."""

import re

from standardwebhooks.webhooks import Webhook

from naturali.notifications.services.webhooks import send_test_event


def test_saving_a_webhook_moves_its_secret_to_the_new_key(api, actor, endpoint, settings, wait):
    hook = api.post("webhooks", {"url": endpoint.url})
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "a new key", [settings.SECRET_KEY]
    api.patch(f"webhooks/{hook['id']}", {"enabled": True})
    settings.SECRET_KEY_FALLBACKS = []
    send_test_event(actor=actor, webhook_id=hook["id"])
    wait()
    [sent] = endpoint.received
    assert Webhook(hook["secret"]).verify(sent.body, dict(sent.headers))["type"] == "webhook.test"


def test_with_the_key_lost_the_page_opens_and_saving_gives_a_new_secret(owner, endpoint, settings, wait):
    hook = owner.api.post("webhooks", {"url": endpoint.url})
    settings.SECRET_KEY = "a new key"
    page = f"/p/{owner.project.id}/settings/webhooks/{hook['id']}"
    owner.client.post(f"{page}/test")
    assert wait() == []
    assert "Press Save for a new secret" in owner.client.get(page).text
    owner.client.post(page, {"url": endpoint.url, "events": hook["events"], "enabled": "on"})
    secret = re.search(r"whsec_[\w+/=]+", owner.client.get(page).text)[0]
    wait(minutes=1)
    [sent] = endpoint.received
    assert Webhook(secret).verify(sent.body, dict(sent.headers))["type"] == "webhook.test"
