from rest_framework.request import Request
from rest_framework.response import Response

from naturali.api.views import Api, operation
from naturali.core.actor import Can
from naturali.plugin_host.selectors import list_plugins
from naturali.plugin_host.serializers import PluginSerializer, PluginSwitchSerializer
from naturali.plugin_host.services import switch_plugin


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
