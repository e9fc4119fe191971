"""A rule's `review` against a project's people as they are today."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from naturali.core.actor import Role
from naturali.projects.selectors.team import Person
from wiki.engine.periods import describe_period, period_of
from wiki.engine.review import Review, describe_role, review_in_words
from wiki.engine.spec import RuleSpec
from wiki.engine.wording import join_words


@dataclass(frozen=True)
class Panel:
    """Those who decide for one rule. Admins fill the places for which it has too few people of its own."""

    review: Review
    team: Sequence[Person]

    @cached_property
    def own(self) -> list[Person]:
        return [person for person in self.team if self.names(person)]

    @property
    def empty_places(self) -> int:
        return max(0, self.review.approvals - len(self.own))

    @property
    def can_be_satisfied(self) -> bool:
        return self.approvals_missing(self.team) == 0

    @property
    def absent(self) -> list[str]:
        return absent_from(self.team, self.review.members)

    def names(self, person: Person) -> bool:
        if person.id in self.review.members or person.email in self.review.members:
            return True
        return bool(self._role) and person.has_role(self._role)

    def admits(self, person: Person) -> bool:
        return self.names(person) or (self.empty_places > 0 and person.has_role(Role.ADMIN))

    def admits_key(self, role: str) -> bool:
        """A project key has a role, but is nobody: it is not named, and is not one of two people."""
        key = Person("", "", "", role)
        return self.review.approvals == 1 and bool(self._role) and key.has_role(self._role)

    def approvals_missing(self, approvers: Collection[Person]) -> int:
        by_its_own = sum(self.names(person) for person in approvers)
        by_stand_ins = sum(self.admits(person) for person in approvers) - by_its_own
        return max(0, self.review.approvals - by_its_own - min(by_stand_ins, self.empty_places))

    def describe(self) -> str:
        """Such as "an admin", "Dana or Lee", "two admins" or "Dana and an admin"."""
        if self.empty_places:
            stand_ins = describe_role("admin", self.empty_places)
            return join_words([*(person.name for person in self.own), stand_ins], "and")
        return _describe_group(self._named(), self._role, self.review.approvals)

    def describe_one(self, besides: Collection[Person] = ()) -> str:
        """Who may give one more approval, after these people."""
        if self.empty_places:
            awaited = [person.name for person in self.own if person not in besides]
            return join_words(awaited) or _another("admin", besides)
        by_role = [_another(self._role, besides)] if self._role else []
        return join_words([*self._named(besides), *by_role])

    @property
    def _role(self) -> str:
        return _role_of(self.review)

    def _named(self, besides: Collection[Person] = ()) -> list[str]:
        """Those whom the role does not cover anyway."""
        others = [person for person in self.own if person not in besides]
        return [person.name for person in others if not (self._role and person.has_role(self._role))]


def absent_from(team: Sequence[Person], names: Sequence[str]) -> list[str]:
    """The addresses and ids of those who are not, or no longer, reviewers here."""
    known = {name for person in team for name in (person.id, person.email)}
    return [name for name in names if name not in known]


def describe_review(review: Review, team: Sequence[Person]) -> str:
    """What the rule says, whoever has left since: "two of Dana, Lee and the admins, within 4 hours"."""
    names = {name: person.name for person in team for name in (person.id, person.email)}
    named = [names.get(name) or _describe_absent(name) for name in review.members]
    words = _describe_group(list(dict.fromkeys(named)), _role_of(review), review.approvals)
    if review.wait:
        return f"{words}, within {describe_period(period_of(review.wait))}"
    return words


def describe_shortage(panel: Panel) -> str:
    """Why a rule's requests do not go to those whom it names. Empty if they do."""
    if not panel.can_be_satisfied:
        return "It needs two people, and the project has too few who may decide, so nothing can be approved."
    if not panel.own:
        return "None of its reviewers is in the project, so the admins decide."
    if panel.empty_places:
        return "Only one of its reviewers is in the project, so an admin gives the other approval."
    return ""


def warn_of_empty_places(panel: Panel) -> list[str]:
    absent = [f"{name} is not a reviewer in this project." for name in panel.absent]
    return list(filter(None, [*absent, describe_shortage(panel)]))


def warn_of_one_approval(rule: RuleSpec) -> list[str]:
    takes_one = rule.mode == "approve" and (rule.review is None or rule.review.approvals == 1)
    if takes_one and review_in_words(rule.action):
        return ["The words ask for two people, but one approval is enough. Ask for two under Who decides."]
    return []


def _role_of(review: Review) -> str:
    """Empty if only named people decide."""
    if review.members:
        return review.role or ""
    return review.role or Role.REVIEWER


def _describe_group(named: Sequence[str], role: str, approvals: int) -> str:
    if not named:
        return describe_role(role, approvals)
    if approvals == 1:
        return join_words([*named, describe_role(role)] if role else named)
    if role:
        return f"two of {', '.join(named)} and the {role}s"
    if len(named) == 1:
        return f"{named[0]} and an admin"
    return ("two of " if len(named) > approvals else "") + join_words(named, "and")


def _describe_absent(name: str) -> str:
    return f"{name} (not a reviewer here)" if "@" in name else "someone who has left"


def _another(role: str, besides: Collection[Person]) -> str:
    if any(person.has_role(role) for person in besides):
        return f"another {role}"
    return describe_role(role)
