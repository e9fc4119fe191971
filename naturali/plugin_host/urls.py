from django.urls import path

from naturali.plugin_host import views

app_name = "plugins"
urlpatterns = [
    path("settings/plugins", views.list_plugins, name="list"),
    path("settings/plugins/<plugin_id>/enable", views.switch, {"enabled": True}, name="enable"),
    path("settings/plugins/<plugin_id>/disable", views.switch, {"enabled": False}, name="disable"),
    path("settings/plugins/<plugin_id>/failures/clear", views.clear_failures, name="clear-failures"),
    path("settings/plugins/<plugin_id>/callbacks/<name>", views.press_button, name="callback"),
]
