"""The plan: what is created, updated and retired, and what stays. Applying, importing and previews share it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from wiki.cases.shape import Case
from wiki.engine.review import warn_of_lost_review
from wiki.engine.spec import RuleSpec
from wiki.keys import is_worded_by_the_team, numbered_key, stem_of, wordless_keys
from wiki.planning.differences import (
    Difference,
    Drift,
    compare_words,
    find_differences,
    find_drift,
    warn_of_a_stand_in,
)
from wiki.planning.matching import match_rules
from wiki.planning.sides import ACTIVE, DELETED, INACTIVE, LINKS, Held, HeldCase, Json, Wanted, masked

CREATED, UPDATED, RETIRED, UNCHANGED, KEPT = "created", "updated", "retired", "unchanged", "kept"


class Problem(NamedTuple):
    line: int
    key: str
    message: str

    def __str__(self) -> str:
        return f"Line {self.line}{f' ({self.key})' if self.key else ''}: {self.message}"


@dataclass(slots=True)
class Step:
    """What happens to one rule."""

    action: str
    key: str
    fields: Json  # as the rule will be
    wanted: Wanted | None = None
    held: Held | None = None  # for a rule that is created, the deleted one that it brings back
    differences: list[Difference] = field(default_factory=list)
    drift: Drift | None = None
    dropped_cases: list[HeldCase] = field(default_factory=list)
    lost_links: list[str] = field(default_factory=list)
    twin: str = ""  # the title of another active rule that says the same
    warnings: list[str] = field(default_factory=list)

    @property
    def current(self) -> Held | None:
        return None if self.action == CREATED else self.held

    @property
    def spec_before(self) -> RuleSpec | None:
        """None if it did not apply."""
        return self.held.spec if self.held and self.held.status == ACTIVE else None

    @property
    def spec_after(self) -> RuleSpec | None:
        if self.fields["status"] != ACTIVE:
            return None
        if self.wanted is None:
            return self.spec_before
        return replace(self.wanted.spec, id=self.current.id if self.current else "")


def make_plan(
    wanted: Sequence[Wanted], held: Sequence[Held], *, prune: bool = False, foreign_ids: Collection[str] = ()
) -> list[Step]:
    """A step for each of the file's rules, in its order. `foreign_ids` are other projects' global rules."""
    matches = match_rules(wanted, held)
    keys = _settle_keys(wanted, matches, held)
    linkable = _linkable(wanted, keys, matches, held) | {id: id for id in foreign_ids}
    steps = [_step(*each, linkable) for each in zip(wanted, keys, matches, strict=True)]
    matched = {rule.id for rule in matches if rule}
    others = [rule for rule in held if rule.id not in matched and rule.status == ACTIVE]
    left_over = [_pruned(rule) for rule in others] if prune else []
    staying = [rule for rule in others if rule.stays or not prune]
    _find_twins(steps, staying)
    return steps + left_over


def _settle_keys(wanted: Sequence[Wanted], matches: Sequence[Held | None], held: Sequence[Held]) -> list[str]:
    taken = {rule.key for rule in held} | {entry.key for entry in wanted}
    given = {entry.key for entry in wanted}
    keys = []
    for entry, match in zip(wanted, matches, strict=True):
        if entry.key:
            key = entry.key
        elif match and match.status != DELETED and match.key not in given:
            key = match.key
        elif is_worded_by_the_team(entry.fields, "import"):
            key = numbered_key(stem_of(entry.fields), taken)
        else:
            key = next(each for each in wordless_keys(entry.fields) if each not in taken)
        taken.add(key)
        keys.append(key)
    return keys


def _linkable(
    wanted: Sequence[Wanted], keys: Sequence[str], matches: Sequence[Held | None], held: Sequence[Held]
) -> dict[str, str]:
    """Whatever a link may call a rule → the key that the rule will have."""
    current = [rule for rule in held if rule.status != DELETED]
    names = {name: rule.key for rule in current for name in (rule.id, rule.key)}
    for entry, key, match in zip(wanted, keys, matches, strict=True):
        names |= dict.fromkeys([entry.file_id, *((match.id, match.key) if match else ())], key)
    return names | {key: key for key in keys}


def _step(entry: Wanted, key: str, match: Held | None, linkable: Mapping[str, str]) -> Step:
    step = Step(CREATED, key, dict(entry.fields), entry, match, warnings=list(entry.warnings))
    for name in LINKS:
        step.lost_links += [link for link in entry.fields[name] if link not in linkable]
        step.fields[name] = sorted(
            {linkable[link] for link in entry.fields[name] if link in linkable} - {key}
        )
    if match and match.status != DELETED:
        _compare(step, entry, match)
        return step
    step.warnings += [*compare_words(None, step.fields), *warn_of_a_stand_in(step.fields)]
    if match:
        step.drift = find_drift(match, step.fields, entry.origin, [])
    return step


def _compare(step: Step, entry: Wanted, held: Held) -> None:
    step.fields = masked(step.fields, held.masks) | {"space": step.fields["space"] or held.fields["space"]}
    step.differences = find_differences({"key": held.key, **held.fields}, {"key": step.key, **step.fields})
    if step.differences:
        step.drift = find_drift(held, step.fields, entry.origin if entry.key else "", step.differences)
        step.warnings += compare_words(held.fields, step.fields)
        step.warnings += warn_of_lost_review(held.fields["review"], entry.spec.review)
    if step.fields["action"] != held.fields["action"]:
        step.warnings += warn_of_a_stand_in(step.fields)
    if entry.cases is not None:
        _compare_cases(step, entry.cases, entry.spec, held)
    elif step.differences:
        step.warnings += filter(None, (each.failure_with(entry.spec) for each in held.cases))
    step.action = UPDATED if step.differences else UNCHANGED


def _compare_cases(step: Step, cases: Sequence[Case], spec: RuleSpec, held: Held) -> None:
    """What a reviewer taught, and no file has held yet, stays for as long as the rule does as they said."""
    stored = [each.case for each in held.cases]
    for each in held.cases:
        if each.case is None or each.case in cases:
            continue
        if each.is_from_a_file or not each.is_taught:
            step.dropped_cases.append(each)
        elif failure := each.failure_with(spec):
            step.dropped_cases.append(each)
            step.warnings.append(f"{failure} That case is dropped.")
    removed = [each.case.to_json() for each in step.dropped_cases if each.case]
    added = [case.to_json() for case in cases if case not in stored]
    if not (removed or added):
        return
    difference = Difference("cases", removed, added)
    step.differences.append(difference)
    if held.is_applied and not all(each.is_from_a_file for each in step.dropped_cases):
        drift = step.drift or Drift("It was given cases here since the last apply.", [], [])
        step.drift = replace(drift, differences=[*drift.differences, difference])


def _pruned(rule: Held) -> Step:
    if rule.stays:
        return Step(KEPT, rule.key, rule.fields, held=rule, warnings=[rule.stays])
    step = Step(RETIRED, rule.key, rule.fields | {"status": INACTIVE}, held=rule)
    step.differences = [Difference("status", ACTIVE, INACTIVE)]
    if not rule.is_applied:
        step.warnings.append("No file has been applied to it: it may be newer than this one.")
    return step


def _find_twins(steps: Sequence[Step], staying: Sequence[Held]) -> None:
    """Among the rules that will be active: one that says the same is refused, one with the same title named."""
    titles = {rule.fingerprint: rule.fields["title"] for rule in staying}
    namesakes = {(stem_of(rule.fields), rule.spec.scope): rule.key for rule in staying}
    for step, entry in _active(steps):
        if step.action != UNCHANGED and entry.fingerprint in titles:
            step.twin = titles[entry.fingerprint]
        titles.setdefault(entry.fingerprint, step.fields["title"])
        if step.action == CREATED and (other := namesakes.get((stem_of(step.fields), entry.spec.scope))):
            step.warnings.append(
                f"The rule {other} has a title like this one's, and stays active. "
                "If they are one rule, give this one that key."
            )


def _active(steps: Sequence[Step]) -> Iterator[tuple[Step, Wanted]]:
    unchanged_first = sorted(steps, key=lambda step: step.action != UNCHANGED)
    return (
        (step, step.wanted) for step in unchanged_first if step.wanted and step.fields["status"] == ACTIVE
    )
