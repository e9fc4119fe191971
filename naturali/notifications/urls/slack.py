from django.urls import path

from naturali.notifications.views import slack

app_name = "slack"
urlpatterns = [
    path("settings/slack", slack.list_channels, name="list"),
    path("settings/slack/new", slack.new_channel, name="new"),
    path("settings/slack/<channel_id>", slack.show_channel, name="detail"),
    path("settings/slack/<channel_id>/test", slack.send_test_message, name="test"),
    path("settings/slack/<channel_id>/delete", slack.delete_channel, name="delete"),
]
