"""Who may decide an item, and how far its approval has come."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from approvals.models import Approval, SignOff
from naturali.core.actor import Actor
from naturali.projects.selectors.team import Person, key_exists, reviewers_in, superadmins_among
from wiki.engine.review import Review
from wiki.engine.wording import join_words
from wiki.panels import Panel

_ANY_REVIEWER = Review()
_ANY_MEMBER = Review(role="member")


class Team:
    """A project's reviewers, read once for any number of items."""

    def __init__(self, project_id: str) -> None:
        self._project_id = project_id
        self._visitors: dict[str, Person | None] = {}
        self._has_key = cache(key_exists)

    @cached_property
    def people(self) -> list[Person]:
        return reviewers_in(self._project_id)

    def find(self, user_id: str) -> Person | None:
        """None for someone who may not review here, or no longer."""
        for person in self.people:
            if person.id == user_id:
                return person
        if user_id not in self._visitors:
            self._visitors[user_id] = next(iter(superadmins_among([user_id])), None)
        return self._visitors[user_id]

    def has_lost_key(self, sign_off: SignOff) -> bool:
        """A key may have been deleted because a stranger held it, so its approval goes with it."""
        key_id = sign_off["by"] if sign_off["kind"] == "api_key" else sign_off.get("account_key_id")
        return key_id is not None and not self._has_key(key_id)


@dataclass(frozen=True)
class Standing:
    """Every panel has to be satisfied, and one approval counts for each panel that admits its giver."""

    team: Team
    panels: Sequence[Panel]
    sign_offs: Sequence[SignOff]

    @cached_property
    def approvers(self) -> list[Person]:
        found = (self.team.find(each["by"]) for each in self.sign_offs if each["kind"] == "user")
        return [person for person in found if person]

    @property
    def is_settled(self) -> bool:
        return not self._missing(self.approvers)

    @property
    def given(self) -> int:
        return len(self.counted)

    @property
    def needed(self) -> int:
        """All told, if the people who count for most rules come next."""
        approvers = list(self.approvers)
        while helpful := self._helpful_after(approvers):
            approvers.append(min(helpful, key=lambda person: self._missing([*approvers, person])))
        return self.given + len(approvers) - len(self.approvers) + self._missing(approvers)

    @property
    def awaited(self) -> list[Person]:
        """Those whose approval would count now."""
        if self.is_settled:
            return [person for person in self.team.people if self._admits("user", person.id, person.role)]
        return self._helpful_after(self.approvers)

    @property
    def waits_for(self) -> str:
        """Such as "an admin", "another reviewer", or "Dana or Lee, and an owner"."""
        wanted = []
        for panel in self.panels:
            missing = self._missing_from(panel, self.approvers)
            if missing == panel.review.approvals:
                wanted.append(panel.describe())
            elif missing:
                wanted.append(panel.describe_one(besides=self.approvers))
        return ", and ".join(dict.fromkeys(wanted))

    @property
    def deciders(self) -> str:
        """Everyone who has a say, whatever has been approved."""
        return join_words(dict.fromkeys(panel.describe() for panel in self.panels), "and")

    @property
    def counted(self) -> list[SignOff]:
        """An approval lapses when its giver leaves, or is no longer one whom a rule asks."""
        return [each for each in self.sign_offs if self._admits(each["kind"], each["by"], each["role"])]

    def admits(self, actor: Actor) -> bool:
        """Whether they may reject or edit, and approve if that is still wanted."""
        return self._admits(actor.kind, actor.id, actor.role)

    def awaits(self, actor: Actor) -> bool:
        """An item that has all it needs, as its rule was changed, awaits anyone who may say so."""
        if not self.admits(actor):
            return False
        if self.is_settled:
            return True
        if actor.kind != "user":
            wanting = [panel for panel in self.panels if self._missing_from(panel, self.approvers)]
            return any(panel.admits_key(actor.role) for panel in wanting)
        person = self.team.find(actor.id)
        return person is not None and self._helps(person, self.approvers)

    def _admits(self, kind: str, id: str, role: str) -> bool:
        if kind != "user":
            return any(panel.admits_key(role) for panel in self.panels)
        person = self.team.find(id)
        return person is not None and any(panel.admits(person) for panel in self.panels)

    def _helpful_after(self, approvers: Collection[Person]) -> list[Person]:
        return [person for person in self.team.people if self._helps(person, approvers)]

    def _helps(self, person: Person, approvers: Collection[Person]) -> bool:
        return person not in approvers and self._missing([*approvers, person]) < self._missing(approvers)

    def _missing(self, approvers: Collection[Person]) -> int:
        return sum(self._missing_from(panel, approvers) for panel in self.panels)

    def _missing_from(self, panel: Panel, approvers: Collection[Person]) -> int:
        if any(panel.admits_key(each["role"]) for each in self.sign_offs if each["kind"] != "user"):
            return 0
        return panel.approvals_missing(approvers)


def standing_of(item: Approval, team: Team | None = None) -> Standing:
    team = team or Team(item.project_id)
    panels = [Panel(review, team.people) for review in _reviews_of(item)]
    return Standing(team, panels, [each for each in item.sign_offs if not team.has_lost_key(each)])


def _reviews_of(item: Approval) -> list[Review]:
    """A rule that any reviewer may decide is satisfied by whoever satisfies a narrower one."""
    if item.is_proposal:
        return [_ANY_MEMBER]
    return [Review.read(review) for review in item.reviews.values()] or [_ANY_REVIEWER]
