import json
import re
import sys
from dataclasses import asdict
from typing import Any

from tqdm import tqdm

from naturali.core.errors import Invalid
from naturali.doors.imports.reading import MAX_BATCH, Row, read_conversations
from naturali.doors.imports.summary import Summary, formats_in
from naturali.doors.imports.tally import COUNTS, Tally
from naturali.server.cli.client import Client, Failure, Parser, Refused, project_path
from naturali.server.cli.files import offer_encoding, read_text
from naturali.server.cli.transcript_words import describe_conversation, describe_import

BATCH_SIZE = 10  # small, so that the progress bar moves
_BAD_ROW_CODES = ("VALIDATION_FAILED", "PAYLOAD_TOO_LARGE")
_PLACE_IN_BATCH = re.compile(r"conversations\.0(?:: |\.)")  # the file's line number says more


def import_transcripts(client: Client, arguments: list[str]) -> None:
    options = _parser(client).parse_args(arguments)
    client.require_token()
    try:
        rows = read_conversations(read_text(options.file, options.encoding))
    except Invalid as error:
        raise Failure(f"{options.file}: {error.message}") from None
    if not rows:
        raise Failure(f"{options.file} holds no conversation.")
    body = {"agent_id": options.agent_id, "extract": options.extract, "dry_run": options.dry_run}
    sender = _Sender(client, options.project_id, body)
    sender.send_all([row for row in rows if row.conversation])

    problems = sorted([*(row for row in rows if row.problem), *sender.refused], key=lambda row: row.line)
    errors = [{"line": row.line, "reason": row.problem} for row in problems]
    contents = {"formats": formats_in(rows), **sender.summary.figures()}
    print(json.dumps({**asdict(sender.tally), "file": contents, "errors": errors}, indent=2))
    report = describe_import(options.file, contents, sender.tally, is_dry_run=options.dry_run)
    if options.dry_run and sender.first:
        report += describe_conversation(sender.first)
    print(*report, sep="\n", file=sys.stderr)
    if problems:
        raise Failure("\n".join(f"{options.file}, line {row.line}: {row.problem}" for row in problems))


def _parser(client: Client) -> Parser:
    parser = Parser(
        "import-transcripts",
        "Import an agent's logs. Their format is recognised, and running it again adds only what is new.",
    )
    parser.add_argument("file", metavar="FILE", help="JSON or JSON Lines; - reads standard input")
    parser.add_argument("--agent-id", required=True)
    parser.add_argument("--project-id", default=client.project_id, required=not client.project_id)
    parser.add_argument("--extract", action="store_true", help="let memory rules read the imported turns")
    parser.add_argument(
        "--dry-run",
        action="store_true",
        help="show the counts and the first conversation, and import nothing",
    )
    offer_encoding(parser)
    return parser


class _Sender:
    def __init__(self, client: Client, project_id: str, options: dict[str, Any]) -> None:
        self._client, self._options = client, options
        self._path = f"{project_path(project_id)}/conversations/import"
        self.tally, self.summary = Tally(), Summary()
        self.refused: list[Row] = []
        self.first: Row | None = None  # of those that the server accepts

    def send_all(self, rows: list[Row]) -> None:
        size = BATCH_SIZE
        if self._options["dry_run"]:  # the server knows a repeated id only within one request
            rows, size = _namesakes_together(rows), MAX_BATCH
        with tqdm(total=len(rows), unit=" conversations", disable=None) as progress:
            for start in range(0, len(rows), size):
                batch = rows[start : start + size]
                self._send(batch)
                progress.update(len(batch))

    def _send(self, rows: list[Row]) -> None:
        """The server refuses a batch whole, so a refused one is sent again in halves to keep the good rows."""
        conversations = [row.conversation for row in rows if row.conversation]
        try:
            counts = self._client.json("POST", self._path, self._options | {"conversations": conversations})
        except Refused as refusal:
            if refusal.detail["code"] not in _BAD_ROW_CODES:
                raise
            if len(rows) > 1:
                self._send(rows[: len(rows) // 2])
                self._send(rows[len(rows) // 2 :])
            else:
                problem = _PLACE_IN_BATCH.sub("", refusal.detail["message"])
                self.refused.append(Row(rows[0].line, problem=problem))
            return
        self.tally.add(Tally(**{name: counts[name] for name in COUNTS}))
        self.first = self.first or rows[0]
        for conversation in conversations:
            self.summary.add(conversation)


def _namesakes_together(rows: list[Row]) -> list[Row]:
    by_id: dict[str, list[Row]] = {}
    for row in rows:
        by_id.setdefault(str((row.conversation or {})["id"]), []).append(row)
    return [row for namesakes in by_id.values() for row in namesakes]
