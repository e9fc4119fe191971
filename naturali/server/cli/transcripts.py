import json
import re
from collections import Counter
from typing import Any

from tqdm import tqdm

from naturali.doors.imports.reading import Row, read_conversations
from naturali.server.cli.client import Client, Failure, Parser, Refused
from naturali.server.cli.files import offer_encoding, read_text

BATCH_SIZE = 10  # small, so that the progress bar moves
_BAD_ROW_CODES = ("VALIDATION_FAILED", "PAYLOAD_TOO_LARGE", "IDEMPOTENCY_KEY_REUSED")
_PLACE_IN_BATCH = re.compile(r"conversations\.0(?:: |\.)")  # the file's line number says more


def import_transcripts(client: Client, arguments: list[str]) -> None:
    parser = Parser(
        "import-transcripts", "Import conversations in OpenAI's chat format. Running it again adds nothing."
    )
    parser.add_argument("file", metavar="FILE", help="JSON Lines or a JSON array; - reads standard input")
    parser.add_argument("--agent-id", required=True)
    parser.add_argument("--project-id", default=client.project_id, required=not client.project_id)
    parser.add_argument("--extract", action="store_true", help="let memory rules read the imported turns")
    offer_encoding(parser)
    options = parser.parse_args(arguments)
    client.require_token()
    rows = read_conversations(read_text(options.file, options.encoding))
    if not rows:
        raise Failure(f"{options.file} holds no conversation.")
    sender = _Sender(client, options.project_id, {"agent_id": options.agent_id, "extract": options.extract})
    sender.send_all([row for row in rows if row.conversation])
    unreadable = [row for row in rows if row.problem]
    problems = sorted(unreadable + sender.refused, key=lambda row: row.line)
    errors = [{"line": row.line, "reason": row.problem} for row in problems]
    print(json.dumps({**sender.tally, "errors": errors}, indent=2))
    if problems:
        raise Failure("\n".join(f"{options.file}, line {row.line}: {row.problem}" for row in problems))


class _Sender:
    def __init__(self, client: Client, project_id: str, options: dict[str, Any]) -> None:
        self._client, self._options = client, options
        self._path = f"/v1/projects/{project_id}/conversations/import"
        self.tally = Counter(imported=0, skipped=0, turns=0)
        self.refused: list[Row] = []

    def send_all(self, rows: list[Row]) -> None:
        with tqdm(total=len(rows), unit=" conversations", disable=None) as progress:
            for start in range(0, len(rows), BATCH_SIZE):
                batch = rows[start : start + BATCH_SIZE]
                self._send(batch)
                progress.update(len(batch))

    def _send(self, rows: list[Row]) -> None:
        """The server refuses a batch whole, so a refused one is sent again row by row to keep the good ones."""
        try:
            body = self._options | {"conversations": [row.conversation for row in rows]}
            self.tally.update(self._client.json("POST", self._path, body))
        except Refused as refusal:
            if refusal.detail["code"] not in _BAD_ROW_CODES:
                raise
            if len(rows) > 1:
                for row in rows:
                    self._send([row])
            else:
                problem = _PLACE_IN_BATCH.sub("", refusal.detail["message"])
                self.refused.append(Row(rows[0].line, problem=problem))
