from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from naturali.api.fields import OptionalText, Text
from naturali.api.serializers import Shape
from naturali.api.views import Api, operation, route
from naturali.core.actor import Can
from naturali.site.plugins import http
from naturali.site.plugins.selectors import list_plugins
from naturali.site.plugins.services import switch_plugin


class PluginFailureSerializer(Shape):
    handler = Text()
    error = Text()
    created_at = serializers.DateTimeField()


class PluginSerializer(Shape):
    id = Text(source="plugin.id")
    version = OptionalText(source="plugin.version")
    enabled = serializers.BooleanField()
    permissions = serializers.ListField(child=Text(), source="plugin.manifest.permissions")
    granted = serializers.ListField(child=Text(), help_text="What it asked for when it was last enabled.")
    load_error = OptionalText(source="plugin.load_error")
    failures = PluginFailureSerializer(many=True)


class PluginSwitchSerializer(Shape):
    enabled = serializers.BooleanField(help_text="True also grants what its manifest asks for now.")


class PluginApi(Api):
    @operation("listPlugins", "List plugins", reply=PluginSerializer(many=True))
    def index(self, request: Request, project_id: str) -> Response:
        self.actor.require(Can.ADMINISTER)
        return self.page(list_plugins(self.actor), PluginSerializer)

    @operation(
        "updatePlugin", "Enable or disable a plugin", body=PluginSwitchSerializer, reply=PluginSerializer
    )
    def switch(self, request: Request, project_id: str, plugin_id: str) -> Response:
        switch_plugin(actor=self.actor, plugin_id=plugin_id, **self.body(PluginSwitchSerializer))
        [listing] = (each for each in list_plugins(self.actor) if each.plugin.id == plugin_id)
        return Response(PluginSerializer(listing).data)


urlpatterns = [
    route("plugins", PluginApi, get="index"),
    route("plugins/<plugin_id>", PluginApi, patch="switch"),
    path("plugins/<str:plugin_id>/routes/<path:path>", http.serve_route),
    path("plugins/<str:plugin_id>/webhooks/<str:name>", http.serve_webhook),
]
