from django.urls import path

from naturali.notifications import views

app_name = "webhooks"
urlpatterns = [
    path("settings/webhooks", views.list_webhooks, name="list"),
    path("settings/webhooks/new", views.new_webhook, name="new"),
    path("settings/webhooks/<webhook_id>", views.show_webhook, name="detail"),
    path("settings/webhooks/<webhook_id>/test", views.send_test_event, name="test"),
    path("settings/webhooks/<webhook_id>/delete", views.delete_webhook, name="delete"),
]
