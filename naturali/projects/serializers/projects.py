from rest_framework import serializers

from naturali.api.fields import OptionalId
from naturali.api.serializers import Resource
from naturali.masking.kinds import KINDS
from naturali.projects.models import Project


class ProjectSerializer(Resource):
    default_ai_provider_id = OptionalId(help_text="For background work: extraction, judging and drafting.")
    masked_kinds = serializers.ListField(
        child=serializers.ChoiceField(list(KINDS)),
        required=False,
        help_text="What is masked before it is stored. A new project has `card` and `credential`.",
    )

    class Meta:
        model = Project
        fields = [
            *("id", "name", "default_ai_provider_id", "judge_sample_rate", "synthesis_adds_rules"),
            *("trace_retention_days", "masked_kinds", "created_at"),
        ]
