"""One memory rule reading one turn: its handler proposes facts, which are screened and made ready to write."""

import logging
from dataclasses import dataclass, field

from memory.ingestion import screening
from memory.ingestion.handlers import propose
from memory.models import MemoryRule
from memory.services.writing import Fact, PreparedWrite, prepare_write
from naturali.agents.chat import ProviderError
from naturali.core.errors import Invalid, ServiceError
from naturali.core.outages import DATABASE_OUTAGES
from naturali.jobs.pacing import note_trouble
from naturali.turns.masking import masker_of
from naturali.turns.models import Generation

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reading:
    """What a handler made of a turn, ready to be written."""

    writes: list[PreparedWrite] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    error: str = ""
    is_transient: bool = False  # the error is a provider's, and may pass


def read_turn(rule: MemoryRule, generation: Generation) -> Reading:
    """Outside any transaction. Whatever goes wrong in a handler becomes the reading's error."""
    try:
        proposal = propose(rule, generation)
    except ServiceError as error:
        note_trouble()
        is_transient = isinstance(error, ProviderError) and error.is_transient
        return Reading(error=error.message, is_transient=is_transient)
    except DATABASE_OUTAGES:
        raise  # no fault of the handler, so the job runs again
    except Exception:
        logger.exception("The handler of the memory rule %s failed", rule.id)
        return Reading(error="The handler failed on the server. Its log has the details.")
    reading = Reading(dropped=list(proposal.dropped))
    for candidate in proposal.candidates:
        try:
            screening.refuse_credential(
                candidate.content, masker_of(generation).reveal(generation.input_text)
            )
            tags = screening.without_credentials(candidate.tags)
            fact = Fact.from_turn(generation, candidate.content, tags)
            reading.writes.append(prepare_write(rule.store, fact))
        except Invalid as error:
            reading.dropped.append(error.message)
    return reading
