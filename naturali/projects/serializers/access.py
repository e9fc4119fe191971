from rest_framework import serializers

from naturali.api.fields import OptionalText, Text, Time
from naturali.api.serializers import Resource, Shape
from naturali.core.actor import PEOPLE_ROLES, Role
from naturali.projects.models import ApiKey, Secret


class MemberRoleSerializer(Shape):
    role = serializers.ChoiceField([role.value for role in PEOPLE_ROLES])


class KeptKeysSerializer(Shape):
    keep_key_ids = serializers.ListField(
        child=Text(),
        required=False,
        max_length=1000,
        help_text="For an owner: project keys that this person made, and that are not to be revoked.",
    )


class RoleChangeSerializer(MemberRoleSerializer, KeptKeysSerializer):
    pass


class NewMemberSerializer(MemberRoleSerializer):
    email = serializers.EmailField(max_length=254)


class MemberSerializer(MemberRoleSerializer):
    id = Text(source="user_id", help_text="The user's id.")
    project_id = Text()
    email = Text(source="user.email")
    name = OptionalText(source="user.name")
    is_pending = serializers.BooleanField(help_text="They have no access until they use an invitation link.")
    group = OptionalText(
        help_text="The sign-in provider's group that gave the role. Null if a person gave it."
    )
    created_at = Time()


class AddedMemberSerializer(MemberSerializer):
    invitation_url = OptionalText(help_text="Send it to a pending member. Only this reply has it.")


class ApiKeySerializer(Resource):
    role = serializers.ChoiceField(Role.values)
    agent_ids = serializers.ListField(
        child=Text(),
        required=False,
        allow_null=True,
        max_length=100,
        help_text="Limits a key with the role `agent` to these agents. Null is all of them. "
        "It is empty once they have all been deleted, and the key then reaches none.",
    )
    created_by = OptionalText(read_only=True, help_text="The id of the person or the key that made it.")
    created_by_name = OptionalText(read_only=True)
    keeper_id = OptionalText(
        read_only=True, help_text="The person whose removal revokes it, unless its role is `agent`."
    )

    class Meta:
        model = ApiKey
        fields = [
            *("id", "project_id", "name", "role", "agent_ids", "token_hint", "last_used_at"),
            *("created_by", "created_by_name", "keeper_id", "created_at"),
        ]
        read_only_fields = ["token_hint", "last_used_at"]


class NewApiKeySerializer(ApiKeySerializer):
    token = Text(read_only=True, help_text="Only this reply has it.")

    class Meta(ApiKeySerializer.Meta):
        fields = [*ApiKeySerializer.Meta.fields, "token"]


class SecretSerializer(Resource):
    value = Text(write_only=True)
    has_value = serializers.SerializerMethodField()

    class Meta:
        model = Secret
        fields = ["id", "project_id", "name", "value", "has_value", "created_at", "updated_at"]

    def get_has_value(self, secret: Secret) -> bool:
        return bool(secret.encrypted_value)
