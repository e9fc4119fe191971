from naturali.agents.models import Provider
from naturali.api.fields import OptionalId, OptionalText
from naturali.api.serializers import Resource


class AiProviderSerializer(Resource):
    secret_id = OptionalId(help_text="The secret that holds its API key.")
    base_url = OptionalText(help_text="Its OpenAI-compatible endpoint. Required for `custom`.")

    class Meta:
        model = Provider
        fields = [
            *("id", "project_id", "name", "provider", "default_model", "secret_id", "base_url"),
            *("created_at", "updated_at"),
        ]
