"""Members, keys and secrets."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from naturali.api.fields import OptionalText, Text, Time
from naturali.api.serializers import Resource, Shape
from naturali.api.views import CrudApi, operation
from naturali.core.access import access, visible
from naturali.core.actor import Can, Role
from naturali.projects.links import invitation_url
from naturali.projects.models import ApiKey, Membership, Secret
from naturali.projects.selectors.projects import access_member, list_members
from naturali.projects.services import keys, members, secrets
from naturali.projects.services.invitations import PEOPLE_ROLES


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
    created_at = Time()


class AddedMemberSerializer(MemberSerializer):
    invitation_url = OptionalText(help_text="Send it to a pending member. Only this reply has it.")


class MemberApi(CrudApi):
    noun = "member"
    serializer_class = MemberSerializer
    create_shape = NewMemberSerializer
    created_shape = AddedMemberSerializer
    update_shape = RoleChangeSerializer

    def find_all(self, filters: dict[str, Any]) -> QuerySet[Membership]:
        return list_members(self.actor)

    def find(self, id: str) -> Membership:
        return access_member(self.actor, id)

    def add(self, fields: dict[str, Any]) -> dict[str, Any]:
        member, token = members.add_member(actor=self.actor, **fields)
        return vars(member) | {"user": member.user, "invitation_url": token and invitation_url(token)}

    def change(self, id: str, fields: dict[str, Any]) -> Membership:
        role = fields.get("role") or self.find(id).role
        return members.change_role(actor=self.actor, user_id=id, **(fields | {"role": role}))

    @operation("deleteMember", "Delete member", query=KeptKeysSerializer, reply={204: None})
    def destroy(self, request: Request, **ids: str) -> Response:
        """Also revokes the project keys that they made, except those with the role `agent`."""
        members.remove_member(actor=self.actor, user_id=ids["member_id"], **self.query(KeptKeysSerializer))
        return Response(status=204)


class ApiKeySerializer(Resource):
    role = serializers.ChoiceField(Role.values)
    created_by = OptionalText(read_only=True, help_text="The id of the person or the key that made it.")
    created_by_name = OptionalText(read_only=True)
    keeper_id = OptionalText(
        read_only=True, help_text="The person whose removal revokes it, unless its role is `agent`."
    )

    class Meta:
        model = ApiKey
        fields = [
            *("id", "project_id", "name", "role", "token_hint", "last_used_at"),
            *("created_by", "created_by_name", "keeper_id", "created_at"),
        ]
        read_only_fields = ["token_hint", "last_used_at"]


class NewApiKeySerializer(ApiKeySerializer):
    token = Text(read_only=True, help_text="Only this reply has it.")

    class Meta(ApiKeySerializer.Meta):
        fields = [*ApiKeySerializer.Meta.fields, "token"]


class ApiKeyApi(CrudApi):
    noun = "API key"
    serializer_class = ApiKeySerializer
    created_shape = NewApiKeySerializer

    def find_all(self, filters: dict[str, Any]) -> QuerySet[ApiKey]:
        return visible(ApiKey, self.actor, Can.ADMINISTER).order_by("-created_at")

    def add(self, fields: dict[str, Any]) -> dict[str, Any]:
        key, token = keys.create_project_key(actor=self.actor, **fields)
        return vars(key) | {"token": token}

    def remove(self, id: str) -> None:
        keys.delete_project_key(actor=self.actor, key_id=id)


class SecretSerializer(Resource):
    value = Text(write_only=True)
    has_value = serializers.SerializerMethodField()

    class Meta:
        model = Secret
        fields = ["id", "project_id", "name", "value", "has_value", "created_at", "updated_at"]

    def get_has_value(self, secret: Secret) -> bool:
        return bool(secret.encrypted_value)


class SecretApi(CrudApi):
    noun = "secret"
    serializer_class = SecretSerializer

    def find_all(self, filters: dict[str, Any]) -> QuerySet[Secret]:
        return visible(Secret, self.actor, Can.ADMINISTER).order_by("-created_at")

    def find(self, id: str) -> Secret:
        return access(Secret, self.actor, id, Can.ADMINISTER)

    def add(self, fields: dict[str, Any]) -> Secret:
        return secrets.create_secret(actor=self.actor, fields=fields)

    def change(self, id: str, fields: dict[str, Any]) -> Secret:
        return secrets.update_secret(actor=self.actor, secret_id=id, fields=fields)

    def remove(self, id: str) -> None:
        secrets.delete_secret(actor=self.actor, secret_id=id)
