"""A conversation that is handed in to be imported."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from naturali.core.crypto import digest
from naturali.core.text import canonical_json, text_of
from naturali.doors.imports.digests import Digests
from naturali.doors.imports.exchanges import Exchange, as_stored, joined, read_exchanges
from naturali.doors.imports.times import stated_times
from naturali.turns.messages import SYSTEM_ROLES, Message, written_calls


@dataclass(kw_only=True)
class Recording:
    id: str
    messages: list[Message]
    tools: list[dict[str, Any]] = field(default_factory=list)
    end_user: str = ""
    tenant: str = ""
    created_at: datetime | None = None
    id_is_made_up: bool = False  # the log had none, so it is known by its content
    former_ids: list[str] = field(default_factory=list)
    is_piece: bool = False  # of a session, whose other turns may come before or after it
    digests: Digests = field(default_factory=Digests.plain)  # for one whose outline is not stored

    @cached_property
    def exchanges(self) -> list[Exchange]:
        exchanges = read_exchanges(self.messages, self.digests)
        if self.is_piece and self.created_at and exchanges and not exchanges[-1].outline.times:
            exchanges[-1].outline.times = [self.created_at.timestamp()] * 2
        return exchanges

    @cached_property
    def outline(self) -> str:
        return joined([exchange.outline for exchange in self.exchanges])

    @cached_property
    def said(self) -> list[tuple[str, str]]:
        return [each for exchange in self.exchanges for each in exchange.said]

    @cached_property
    def opening(self) -> str:
        """A digest of its first words."""
        return self.digests.choose(digest(self.first_words), {"content": self.first_words})

    @property
    def first_words(self) -> str:
        return next((text for _, text in self.said), "")

    @cached_property
    def occasion(self) -> str:
        """A digest of what else tells two conversations apart that have no id and the same words."""
        prompts = [text_of(each.get("content")) for each in self.messages if each["role"] in SYSTEM_ROLES]
        plain = digest(canonical_json([prompts, self.began_at and self.began_at.timestamp()]))
        return self.digests.choose(plain, prompts)

    @property
    def other_digests(self) -> list[str]:
        """The forms of its digests that an earlier import may have stored in place of these, earliest first."""
        own = {self.outline, self.opening, self.occasion}
        return [form for form in self.digests.passed_over if form not in own]

    @cached_property
    def began_at(self) -> datetime | None:
        return self.created_at or min(stated_times(self.messages), default=None)

    @cached_property
    def stored_messages(self) -> list[Message]:
        return list(map(as_stored, self.messages))

    @cached_property
    def tools_called(self) -> list[str]:
        return sorted({call.request.name for call in written_calls(self.messages)})
