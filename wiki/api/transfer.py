from dataclasses import asdict
from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from rest_framework.request import Request
from rest_framework.response import Response

from naturali.api.views import Api, operation
from wiki.serializers.rules import RuleSerializer
from wiki.serializers.transfer import (
    ImportedRulesSerializer,
    ParsedRuleSerializer,
    RuleFileSerializer,
    RuleTextSerializer,
)
from wiki.services.drafts import prepare_rule, understand_rule
from wiki.services.importing import Planned, import_rules
from wiki.transfer.exporting import export_rules
from wiki.views.transfer import YAML, yaml_download


class RuleTransferApi(Api):
    @operation("parseRule", "Read a rule from text", body=RuleTextSerializer, reply=ParsedRuleSerializer)
    def parse(self, request: Request, **ids: str) -> Response:
        parsed = understand_rule(self.actor, self.body(RuleTextSerializer)["text"])
        rule = prepare_rule(self.actor, parsed.fields).to_json()
        if "status" in parsed.fields:
            rule["status"] = parsed.fields["status"]
        return Response({"rule": rule, "warnings": parsed.warnings, "suggested_mode": parsed.suggested_mode})

    @operation(
        "importRules", "Import rules from a file", body=RuleFileSerializer, reply=ImportedRulesSerializer
    )
    def import_file(self, request: Request, **ids: str) -> Response:
        done = import_rules(actor=self.actor, **self.body(RuleFileSerializer))
        rules = [_shown(rule) for rule in done.rules]
        skipped = [asdict(line) for line in done.file.skipped]
        return Response({"rules": rules, "skipped": skipped})

    @operation("exportRules", "Export the rules as YAML", reply={(200, YAML): OpenApiTypes.OBJECT})
    def export(self, request: Request, **ids: str) -> HttpResponse:
        return yaml_download(export_rules(self.actor))


def _shown(rule: Planned) -> dict[str, Any]:
    if rule.saved:
        fields = dict(RuleSerializer(rule.saved).data)
    else:
        fields = {**rule.spec.to_json(), "status": rule.fields["status"]}
    source = rule.candidate
    return {
        **fields,
        "line": source.lines.start,
        "warnings": source.warnings,
        "suggested_mode": source.suggested_mode,
    }
