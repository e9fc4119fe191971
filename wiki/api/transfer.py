from dataclasses import asdict
from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from naturali.api.fields import JsonObject, OptionalId, OptionalText, Text
from naturali.api.serializers import Shape
from naturali.api.views import Api, operation
from wiki.serializers.pages import RuleSerializer
from wiki.services.drafts import prepare_rule
from wiki.services.transfer import export_rules, import_rules, understand_rule
from wiki.transfer.importing import Planned
from wiki.views.transfer import YAML, yaml_download


class RuleTextSerializer(Shape):
    text = Text(help_text="The Trigger / Action template, or free prose.")


class ParsedRuleSerializer(Shape):
    rule = JsonObject(help_text="The rule's fields, ready to be posted to /rules.")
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
        child=JsonObject(),
        help_text="Each rule with its `line`, `warnings` and `suggested_mode`. A dry run gives no ids.",
    )
    skipped = SkippedLineSerializer(many=True)


class RuleTransferApi(Api):
    @operation("parseRule", "Read a rule from text", body=RuleTextSerializer, reply=ParsedRuleSerializer)
    def parse(self, request: Request, **ids: str) -> Response:
        parsed = understand_rule(self.actor, self.body(RuleTextSerializer)["text"])
        status = {"status": parsed.fields["status"]} if "status" in parsed.fields else {}
        rule = prepare_rule(self.actor, parsed.fields).to_json() | status
        return Response({"rule": rule, "warnings": parsed.warnings, "suggested_mode": parsed.suggested_mode})

    @operation(
        "importRules", "Import rules from a file", body=RuleFileSerializer, reply=ImportedRulesSerializer
    )
    def import_file(self, request: Request, **ids: str) -> Response:
        done = import_rules(actor=self.actor, **self.body(RuleFileSerializer))
        return Response(
            {"rules": list(map(_shown, done.rules)), "skipped": list(map(asdict, done.file.skipped))}
        )

    @operation("exportRules", "Export the rules as YAML", reply={(200, YAML): OpenApiTypes.OBJECT})
    def export(self, request: Request, **ids: str) -> HttpResponse:
        return yaml_download(export_rules(self.actor))


def _shown(rule: Planned) -> dict[str, Any]:
    unsaved = rule.spec.to_json() | {"status": rule.fields["status"]}
    fields = RuleSerializer(rule.saved).data if rule.saved else unsaved
    source = rule.candidate
    return {
        **fields,
        "line": source.lines.start,
        "warnings": source.warnings,
        "suggested_mode": source.suggested_mode,
    }
