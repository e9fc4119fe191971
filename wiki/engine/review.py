"""Who decides a call that a rule holds."""

import re
from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from wiki.engine import periods
from wiki.engine.strict import StrictModel
from wiki.kinds.fields import ListOf, refused_as, text

ReviewRole = Literal["reviewer", "member", "admin", "owner"]
LONGEST_WAIT = timedelta(days=30)

_TWO_PEOPLE = re.compile(
    r"\b(?:(?:two|2|second|dual|double)[ -](?:\w+ )?(?:approv|sign-?off|signat|reviewer|authori[sz])\w*"
    r"|(?:approv\w+|signed off|sign-?off) (?:by|from|of) (?:two|2) \w+|(?:two|2) (?:admins|owners)"
    r"|four[ -]eyes|second pair of eyes)",
    re.IGNORECASE,
)


def _length_of(wait: int | str) -> timedelta:
    if isinstance(wait, int):
        return timedelta(seconds=wait)
    return periods.length_of(wait)


def _require_short_enough(wait: int | str) -> int | str:
    if _length_of(wait) > LONGEST_WAIT:
        raise ValueError(f"is over {LONGEST_WAIT.days} days, the longest that a request may wait.")
    return wait


def _in_lower_case_if_an_address(name: str) -> str:
    return name.lower() if "@" in name else name


_Member = Annotated[str, text(254), AfterValidator(_in_lower_case_if_an_address)]
_Approvals = Annotated[int, Field(ge=1, le=2), refused_as("must be 1 or 2.")]
_Wait = Annotated[
    Annotated[str, Field(pattern=f"^{periods.PERIOD.pattern}$")] | Annotated[int, Field(ge=1, le=10**9)],
    refused_as("must be a length of time, such as 15m, 4h or 3d, or a number of seconds."),
    AfterValidator(_require_short_enough),
]


class Review(StrictModel):
    """Who decides the calls that a rule holds. With neither a role nor members, any reviewer does."""

    role: ReviewRole | None = Field(default=None, description="People with this role, or a higher one.")
    members: ListOf[_Member] = Field(default=(), description="These people too, by email address or user id.")
    approvals: _Approvals = Field(
        default=1, description="Two means two people, who approve the same arguments."
    )
    expires_in: _Wait | None = Field(
        default=None, description="Such as 15m or 3d, or seconds. Left out: 24 hours."
    )

    @property
    def wait(self) -> timedelta | None:
        return None if self.expires_in is None else _length_of(self.expires_in)

    @property
    def narrows(self) -> bool:
        """Whether it asks for more than one approval by any reviewer."""
        is_open_to_all = self.role == "reviewer" or not (self.role or self.members)
        return self.approvals > 1 or not is_open_to_all

    def to_json(self) -> dict[str, Any]:
        """Without what is left out."""
        return {name: value for name, value in self.model_dump(mode="json").items() if value}


def unless_usual(review: Review) -> Review | None:
    """So that a rule which asks for nothing special has one stored form."""
    return None if review.to_json() == Review().to_json() else review


def describe_role(role: str, people: int = 1) -> str:
    if people == 2:
        return f"two {role}s"
    return {"reviewer": "any reviewer", "member": "a member"}.get(role, f"an {role}")


def review_in_words(action: str) -> Review | None:
    """For words that ask for two people, such as "needs approval from two admins"."""
    found = _TWO_PEOPLE.search(action)
    if found is None:
        return None
    roles = [role for role in ("admin", "owner") if role in found[0].lower()]
    return Review.read({"approvals": 2, "role": next(iter(roles), None)})


def warn_of_lost_review(before: Mapping[str, Any] | None, after: Review | None) -> list[str]:
    if before and Review.read(before).narrows and after is None:
        return ["The rule no longer says who decides. If it holds a call, any one reviewer can approve it."]
    return []
