from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from naturali.embeddings import embedder_problem, try_embed
from naturali.evaluation import memory
from naturali.evaluation.files import read_lines


class Command(BaseCommand):
    help = (
        "Score the write algorithm on each pairs.jsonl, both_hold.tsv and two_people.txt under the folders."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")

    def handle(self, folders: list[Path], **options: Any) -> None:
        names = ("pairs.jsonl", "both_hold.tsv", "two_people.txt")
        files = [file for folder in folders for name in names for file in sorted(folder.rglob(name))]
        if not files:
            raise CommandError(f"Found none of {', '.join(names)}.")
        if try_embed("ready") is None:
            raise CommandError(embedder_problem())
        with memory.scratch_database():
            for file in files:
                self.stdout.write(f"\n{file.parent.name}/{file.name}")
                if file.suffix == ".txt":
                    self._report_facts(file)
                else:
                    self._report_pairs(file)

    def _report_pairs(self, file: Path) -> None:
        self.stdout.write(f"{'':26}  pairs  " + "  ".join(f"{name:>6}" for name in memory.RESULTS))
        for (label, part), counts in memory.score_pairs(memory.read_pairs(file)).items():
            shares = (f"{counts[name] / counts['pairs']:>{max(len(name), 6)}.1%}" for name in memory.RESULTS)
            self.stdout.write(f"{label:14}{part:12}{counts['pairs']:>7}  " + "  ".join(shares))

    def _report_facts(self, file: Path) -> None:
        counts = memory.score_facts(read_lines(file))
        self.stdout.write(
            "{writes} writes: {lost} retired or skipped, {listed} conflicts listed".format(**counts)
        )
