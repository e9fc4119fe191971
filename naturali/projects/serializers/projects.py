from naturali.api.fields import OptionalId
from naturali.api.serializers import Resource
from naturali.projects.models import Project


class ProjectSerializer(Resource):
    default_ai_provider_id = OptionalId(help_text="For background work: extraction, judging and drafting.")

    class Meta:
        model = Project
        fields = [
            *("id", "name", "default_ai_provider_id", "judge_sample_rate", "synthesis_adds_rules"),
            *("trace_retention_days", "created_at"),
        ]
