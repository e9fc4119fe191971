from naturali.api.serializers import Resource
from wiki.models import Space
from wiki.serializers.fields import ScopeField


class SpaceSerializer(Resource):
    scope = ScopeField()

    class Meta:
        model = Space
        fields = ["id", "name", "type", "scope", "created_at", "updated_at"]
