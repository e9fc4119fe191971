from django.urls import path

from naturali.notifications.views import webhooks

app_name = "webhooks"
urlpatterns = [
    path("settings/webhooks", webhooks.list_webhooks, name="list"),
    path("settings/webhooks/new", webhooks.new_webhook, name="new"),
    path("settings/webhooks/<webhook_id>", webhooks.show_webhook, name="detail"),
    path("settings/webhooks/<webhook_id>/test", webhooks.send_test_event, name="test"),
    path("settings/webhooks/<webhook_id>/delete", webhooks.delete_webhook, name="delete"),
]
