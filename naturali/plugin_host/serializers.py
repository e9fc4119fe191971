from rest_framework import serializers

from naturali.api.fields import OptionalText, Text
from naturali.api.serializers import Shape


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
