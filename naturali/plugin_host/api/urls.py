from django.urls import path

from naturali.api.views import route
from naturali.plugin_host.api import routes
from naturali.plugin_host.api.plugins import PluginApi

urlpatterns = [
    route("plugins", PluginApi, get="index"),
    route("plugins/<plugin_id>", PluginApi, patch="switch"),
    path("plugins/<str:plugin_id>/routes/<path:path>", routes.serve_route),
    path("plugins/<str:plugin_id>/webhooks/<str:name>", routes.serve_webhook),
]
