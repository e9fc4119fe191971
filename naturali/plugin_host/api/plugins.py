from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from naturali.api.fields import OptionalText, Text
from naturali.api.serializers import Shape
from naturali.api.views import Api, operation
from naturali.core.actor import Can
from naturali.plugin_host.selectors import list_plugins
from naturali.plugin_host.services import switch_plugin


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
