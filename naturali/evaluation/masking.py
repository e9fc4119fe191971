"""What masking finds in logs, and how long it takes to read them."""

import json
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from naturali.masking.masker import Masker

_CONTEXT = 60  # characters before a stand-in


@dataclass
class Scan:
    seconds: float = 0
    found: list[tuple[str, str]] = field(default_factory=list)  # each label, and its stand-in in its place


def scan_file(file: Path, kinds: Collection[str]) -> Scan:
    """Each line of JSON Lines is masked by itself, as a turn would be."""
    scan = Scan()
    for row in _rows_of(file):
        masker, started = Masker("", kinds), time.process_time()
        masked = masker.mask(row)
        scan.seconds += time.process_time() - started
        text = json.dumps(masked, ensure_ascii=False)
        for stand_in, kept in masker.values.items():
            scan.found.append((kept.label, text.partition(stand_in)[0][-_CONTEXT:] + stand_in))
    return scan


def _rows_of(file: Path) -> list[Any]:
    text = file.read_text(encoding="utf-8")
    if file.suffix == ".jsonl":
        return [json.loads(line) for line in text.split("\n") if line.strip()]
    return [json.loads(text)]
