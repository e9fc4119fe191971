from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from tqdm import tqdm

from memory.services.vectors import embed_stale, stale_passages
from naturali.embeddings import EmbedderUnavailable, get_embedder
from naturali.server.schema import require_tables


class Command(BaseCommand):
    help = "Embed every memory and wiki page with the model that NATURALI_EMBEDDER names. Safe to interrupt."

    def handle(self, **options: Any) -> None:
        require_tables()
        try:
            embedder = get_embedder()
            total = stale_passages(embedder.id).count()
            with tqdm(total=total, unit=" texts", disable=not total or not options["verbosity"]) as progress:
                for count in embed_stale(embedder):
                    progress.update(count)
        except EmbedderUnavailable as error:
            raise CommandError(f"{error} What was done is saved; run this again to go on.") from None
        self.stdout.write(f"Embedded {total:,} texts. Everything now uses {settings.NATURALI_EMBEDDER}.")
