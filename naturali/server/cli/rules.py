"""Rules as code: plan and apply a file through the API, or test it with no server."""

import argparse
import io
import json
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from naturali.core.errors import Invalid
from naturali.core.field_diffs import diff_field
from naturali.core.text import count_of
from naturali.server.cli.client import Client, Failure, Parser, Refused, project_path
from naturali.server.cli.files import offer_encoding, read_text
from naturali.server.cli.flags import Json
from naturali.server.cli.offline import apart_from_installation

COMMANDS = {
    "plan-rules": "Show what applying a file of rules would change, with a backtest",
    "apply-rules": "Make the project's rules what a file says, whole or not at all",
    "test-rules": "Run the cases in a file of rules, with no server",
}
# Each group of the plan: its sign, what would be done, and what was.
_GROUPS = {
    "created": ("+", "to create", "created"),
    "updated": ("~", "to update", "updated"),
    "retired": ("-", "to retire", "retired"),
    "kept": ("=", "kept though not in the file", "kept though not in the file"),
    "unchanged": ("=", "unchanged", "unchanged"),
}


def run(name: str, arguments: list[str]) -> None:
    parser = Parser(name, f"{COMMANDS[name]}. It exits with 1 on a failure.")
    parser.add_argument(
        "file", metavar="FILE", help="YAML, as export-rules writes it; - reads standard input"
    )
    offer_encoding(parser)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # As the other commands write, whatever a CI machine's locale.
        sys.stdout.reconfigure(encoding="utf-8")
    if name == "test-rules":
        _test(parser.parse_args(arguments))
        return
    client = Client.from_environment()
    parser.add_argument("--project-id", default=client.project_id, required=not client.project_id)
    parser.add_argument("--prune", action="store_true", help="deactivate the rules that the file lacks")
    parser.add_argument(
        "--fail-on-drift", action="store_true", help="fail if the file would undo an edit made in the project"
    )
    parser.add_argument("--json", action="store_true", help="print the API's reply")
    _apply(client, parser.parse_args(arguments), dry_run=name == "plan-rules")


def _apply(client: Client, options: argparse.Namespace, *, dry_run: bool) -> None:
    client.require_token()
    body = {
        "content": read_text(options.file, options.encoding),
        "prune": options.prune,
        "dry_run": dry_run,
        "fail_on_drift": options.fail_on_drift and not dry_run,  # a plan is shown first
    }
    try:
        plan = client.json("POST", f"{project_path(options.project_id)}/rules/apply", body)
    except Refused as refusal:
        problems = refusal.detail.get("meta", {}).get("problems")
        if not problems:
            raise Failure(f"{options.file}: {refusal.detail['message']}") from None
        raise Failure("\n".join([*_located(options.file, problems), "Nothing was changed."])) from None
    if options.json:
        print(json.dumps(plan, indent=2, ensure_ascii=False))
    else:
        print(*_describe_plan(plan, dry_run=dry_run), sep="\n")
    if options.fail_on_drift and plan["drifted"]:
        raise Failure(f"{options.file} would undo what was done in the project.")


def _describe_plan(plan: Json, *, dry_run: bool) -> Iterator[str]:
    for group, (sign, _, _) in _GROUPS.items():
        for rule in plan[group]:
            if group != "unchanged" or rule["warnings"] or rule["backtest"]:
                yield f"{sign} {rule['key']}: {rule['title']}"
                yield from _indented(_describe_rule(rule))
    for named in plan["lists"]:
        yield f"~ the list {named['title']}"
        yield from _indented(_diff([{"field": "name", "before": named["removed"], "after": named["added"]}]))
    for drift in plan["drifted"]:
        yield f"! {drift['key'] or drift['title']}: {drift['summary']}"
        yield from _indented(_describe_drift(drift, dry_run=dry_run))
    yield from (f"Note: line {each['line']}: {each['message']}" for each in plan["skipped"])
    counts = [
        f"{len(plan[group])} {planned if dry_run else done}"
        for group, (_, planned, done) in _GROUPS.items()
        if plan[group] or group != "kept"
    ]
    if plan["lists"]:
        counts.append(count_of(len(plan["lists"]), "changed list"))
    yield f"{'Plan' if dry_run else 'Applied'}: {', '.join(counts)}, {len(plan['drifted'])} drifted."


def _describe_rule(rule: Json) -> Iterator[str]:
    yield from _diff(rule["diff"])
    for side, backtest in (rule["backtest"] or {}).items():
        if backtest:
            yield f"{side.capitalize()}: {backtest['summary']}"
    yield from (f"Note: {warning}" for warning in rule["warnings"])


def _describe_drift(drift: Json, *, dry_run: bool) -> Iterator[str]:
    yield from (f"{edit['at']} {edit['change']} by {edit['by']}" for edit in drift["edits"][-5:])
    if fields := ", ".join(each["field"] for each in drift["diff"]):
        yield f"The file {'would overwrite' if dry_run else 'has overwritten'}: {fields}"


def _diff(changes: Sequence[Json]) -> Iterator[str]:
    for change in changes:
        for line in diff_field(change["field"], change["before"], change["after"]):
            yield f"{'+' if line.change == 'added' else '-'} {line.text}"


def _indented(lines: Iterator[str]) -> Iterator[str]:
    yield from ("    " + line.replace("\n", "\n      ") for line in lines)
    yield ""


def _test(options: argparse.Namespace) -> None:
    content = read_text(options.file, options.encoding)
    with apart_from_installation("NATURALI_EMBEDDER", "NATURALI_TIME_ZONE"):
        import django

        django.setup()  # the engine imports models, though it reads none
        from wiki.transfer.checking import check_file
        from wiki.transfer.files import read_code

        try:
            file = read_code(content)
        except Invalid as error:
            raise Failure(f"{options.file}: {error.message}") from None
        report = check_file(file)
    for line in _located(options.file, [doubt._asdict() for doubt in [*report.doubts, *report.skipped]]):
        print(f"Note: {line}")
    summary = f"{count_of(len(file.candidates), 'rule')}, {count_of(report.cases, 'case')}"
    if not report.problems:
        print(f"{summary}: all passed.")
        return
    lines = _located(options.file, [problem._asdict() for problem in report.problems])
    summary += f": {len(report.failed)} failed"
    if report.invalid:
        summary += f", and {count_of(len(report.invalid), 'part')} of the file cannot be used"
    raise Failure("\n".join([*lines, f"{summary}."]))


def _located(filename: str, problems: Sequence[dict[str, Any]]) -> list[str]:
    """In the form that editors and CI services link to its line."""
    return [
        ": ".join(filter(None, [f"{filename}:{problem['line']}", problem["key"], problem["message"]]))
        for problem in problems
    ]
