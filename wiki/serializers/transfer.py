from rest_framework import serializers

from naturali.api.fields import OptionalId, OptionalText, Text
from naturali.api.serializers import Shape
from wiki.serializers.rule_fields import RuleObject


class RuleTextSerializer(Shape):
    text = Text(help_text="The Trigger / Action template, or free prose.")


class ParsedRuleSerializer(Shape):
    rule = RuleObject(help_text="The rule's fields, ready to be posted to /rules.")
    warnings = serializers.ListField(child=Text())
    suggested_mode = OptionalText(
        help_text="approve or block, where the words ask for it. It is not applied."
    )


class RuleFileSerializer(Shape):
    filename = OptionalText(max_length=500, help_text="Its ending picks the format: .md, .csv or .yaml.")
    content = Text(trim_whitespace=False)
    space_id = OptionalId()
    dry_run = serializers.BooleanField(
        default=False, help_text="Report what would happen, and write nothing."
    )
    include_retired = serializers.BooleanField(
        default=False, help_text="Also add rules that were deleted, superseded or edited here."
    )


class SkippedLineSerializer(Shape):
    line = serializers.IntegerField()
    reason = Text()
    text = Text()


class ImportedRulesSerializer(Shape):
    rules = serializers.ListField(
        child=RuleObject(),
        help_text="Each rule with its `line`, `warnings` and `suggested_mode`. A dry run gives no ids.",
    )
    skipped = SkippedLineSerializer(many=True)
