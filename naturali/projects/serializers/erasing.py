from rest_framework import serializers

from naturali.api.fields import OptionalText, Owner, Text
from naturali.api.serializers import Shape


class EraseSerializer(Shape):
    end_user = Text()
    tenant = Owner(help_text="Leave it out only if their turns had none. That does not mean every tenant.")


class ErasureSerializer(Shape):
    turns = serializers.IntegerField()
    memories = serializers.IntegerField()
    other_tenants = serializers.ListField(
        child=Text(allow_blank=True),
        help_text="Tenants with an end user of the same name, who was not erased. Empty text is no tenant.",
    )
    warning = OptionalText(help_text="Set if nothing matched, or if the same name still has data elsewhere.")
    rules_to_review = serializers.ListField(
        child=Text(),
        help_text="Rules that people made from this end user's requests. They stay, and may quote them.",
    )
