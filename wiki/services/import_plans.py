"""What importing a file would do: a rule that it names goes by the plan, and a policy's line by what it says."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from naturali.core.access import visible
from naturali.core.actor import Actor
from naturali.core.errors import Conflict, Forbidden, Invalid
from wiki.engine.list_words import warn_of_empty_lists
from wiki.engine.name_lists import NameList, name_key, pick_lists, title_key
from wiki.engine.spec import RuleSpec, Scope
from wiki.fingerprints import fingerprint_of
from wiki.models import Page, ProceduralRule
from wiki.parsing.lead_ins import split_list
from wiki.planning.plan import CREATED, UNCHANGED, Step, make_plan
from wiki.planning.sides import LINKS, Held, Wanted
from wiki.selectors.held import foreign_rule_ids, held_rules
from wiki.selectors.imports import untouched_imports
from wiki.selectors.lists import rules_with_lists
from wiki.selectors.rules import visible_rules
from wiki.services.applying import core_rules_after, refusals_of
from wiki.services.drafts import prepare_rule, refer_to_space, warn_of_reviewers
from wiki.services.fitting import Fitter
from wiki.services.reference_notes import is_noted
from wiki.transfer.entries import Reference
from wiki.transfer.files import Candidate, RuleFile
from wiki.transfer.known import Known, KnownRules, import_keys, words_of
from wiki.trials.cases import failed_written_cases

_WHY_NOT: dict[str, str] = {
    Page.Status.ACTIVE: "This rule has been changed here, and stays as it now is: “{}”.",
    Page.Status.INACTIVE: "This rule was deactivated here, and stays retired: “{}”.",
    Page.Status.SUPERSEDED: "This rule was superseded here, and stays retired: “{}”.",
    Page.Status.DELETED: "This rule was deleted here, and stays retired: “{}”.",
}
_LOST_LINK = "Its link to a rule that is neither here nor in the file is dropped."
_PART_STAYS = "A part of it was retired or changed here, and that rule stays as it is: “{}”."


@dataclass(slots=True)
class Planned:
    candidate: Candidate
    fields: dict[str, Any]
    spec: RuleSpec
    replaces: list[str] = field(default_factory=list)  # the ids of the rules that it supersedes
    alternatives: list["Planned"] = field(default_factory=list)
    step: Step | None = None  # if the file names the rule
    saved: ProceduralRule | None = None

    @property
    def is_an_update(self) -> bool:
        return self.step is not None and self.step.action != CREATED

    @property
    def names(self) -> list[str]:
        """What the file's links may call it."""
        return [self.candidate.notes[name] for name in ("key", "id") if name in self.candidate.notes]


@dataclass(slots=True)
class PlannedNote:
    position: int
    reference: Reference
    retires: list[str]  # the ids of the rules that its lines once became
    saved: Page | None = None


@dataclass
class Import:
    actor: Actor
    file: RuleFile
    space_id: str | None
    include_retired: bool = False
    rules: list[Planned] = field(default_factory=list)
    notes: list[PlannedNote] = field(default_factory=list)
    lists: list[NameList] = field(default_factory=list)
    retired_count: int = 0

    def __post_init__(self) -> None:
        self.fitter = Fitter(self.actor, self.file, self.space_id)
        self.held: list[Held] = []
        self._known = KnownRules(self.actor)
        # An id or a key in the file → that rule here.
        self.ids = {id: id for id in visible_rules(self.actor).values_list("pk", flat=True)}
        self.ids |= (
            visible(ProceduralRule, self.actor).filter(status__in=Page.CURRENT).values_list("key", "pk")
        )
        self._untouched = set(untouched_imports(self.actor).values_list("pk", flat=True))
        self._spoken_for: set[str] = set()  # rules that are some line's, and so no other's earlier reading

    def plan(self, keep: Collection[int] | None, enforce: Collection[int]) -> None:
        valid = []
        for candidate in self.file.candidates:
            with self.skipping(candidate.lines):
                valid.append(self._prepare(candidate, enforce=candidate.position in enforce))
        unchanged = (self._known.find([fingerprint_of(rule.spec)]) for rule in valid)
        self._spoken_for = {rule.id for rule in unchanged if rule}
        self._plan_named([rule for rule in valid if rule.candidate.names_its_rule])
        core_rules = core_rules_after([rule.step for rule in valid if rule.step], self.held)
        first_lines: dict[tuple[str, str], int] = {}
        for rule in valid:
            with self.skipping(rule.candidate.lines):
                if keep is not None and rule.candidate.position not in keep:
                    raise Invalid("You left it out.")
                key = (fingerprint_of(rule.spec), rule.fields["status"])
                if key in first_lines:
                    raise Conflict(f"Repeats the rule on line {first_lines[key]}.")
                self._admit(rule, core_rules)
                self._warn_of_failed_cases(rule)
                first_lines[key] = rule.candidate.lines.start
                self.rules.append(rule)
        self._drop_links_to([rule.step for rule in valid if rule.step and rule.step.action == CREATED])
        self._warn_of_lost_links()

    def _plan_named(self, rules: Sequence[Planned]) -> None:
        if not rules:
            return
        self.held = held_rules(self.actor)
        wanted = [self._as_wanted(rule) for rule in rules]
        steps = make_plan(wanted, self.held, foreign_ids=foreign_rule_ids(self.actor))
        for rule, step in zip(rules, steps, strict=True):
            rule.step = step
            rule.candidate.warnings.extend(step.warnings)
            if step.current:
                self._spoken_for.add(step.current.id)

    def _as_wanted(self, rule: Planned) -> Wanted:
        """Sent into a space that gives it another scope, it is a copy, and the rule that it names is left alone."""
        wanted = self.fitter.wanted(rule.candidate, rule.spec)
        space = self.fitter.chosen_space
        if space is None:
            return wanted
        named = (held for held in self.held if held.key == wanted.key or wanted.origin in held.origins)
        if any(held.spec.scope != rule.spec.scope and held.fields["space"] != space.name for held in named):
            return replace(wanted, key="", origin="")
        return wanted

    def _admit(self, rule: Planned, core_rules: int) -> None:
        if rule.step and rule.step.wanted:
            self._require_a_change(rule, rule.step)
            if refusal := next(refusals_of(self.actor, rule.step, rule.step.wanted, core_rules), ""):
                raise Conflict(refusal)
        else:
            rule.replaces = self._require_new(rule.candidate, rule.spec)

    def _warn_of_failed_cases(self, rule: Planned) -> None:
        if not (cases := rule.candidate.cases):
            return
        spec = rule.spec
        if rule.step and rule.step.current:
            spec = replace(spec, id=rule.step.current.id)
        rule.candidate.warnings.extend(failed_written_cases(self.actor.project_id, self._filled(spec), cases))

    def _require_a_change(self, rule: Planned, step: Step) -> None:
        """Unlike applying, importing an old file undoes nothing that was done here since."""
        held, drift = step.held, step.drift
        if held is None:
            if "key" not in rule.candidate.notes:
                self._require_new(rule.candidate, rule.spec)
            return
        if step.action == UNCHANGED:
            raise Conflict(f"This rule already exists: “{held.spec.title}”")
        if drift is None or self.include_retired:
            return
        is_own_export = step.wanted is not None and step.wanted.origin in held.own_origins
        if step.action == CREATED and is_own_export:
            # The project's own export is the one way to undo a deletion.
            rule.candidate.warnings.append(
                "It was deleted after this file was exported, and would come back."
            )
        elif step.action == CREATED or drift.is_file_stale:
            self.retired_count += 1
            raise Conflict(_WHY_NOT[held.status].format(held.spec.title))

    def _filled(self, spec: RuleSpec) -> RuleSpec:
        """With the file's names for each list that has none here."""
        brought = [each.for_rules for each in self.file.lists]
        return spec.with_lists([*brought, *(each for each in spec.named_lists if each.names)])

    def plan_lists(self) -> None:
        """The file's lists that some rule reads and the project lacks. One with names is never overwritten."""
        brought = [each.for_rules for each in self.file.lists if each.names]
        specs = [rule.spec for rule in self.rules]
        if brought:
            specs += [spec for _, spec in rules_with_lists(self.actor.project_id)]
        lacking = {title_key(each.title) for spec in specs for each in spec.named_lists if each.lack}
        self.lists = [each for each in brought if title_key(each.title) in lacking]
        for rule in self.rules:
            filled = rule.spec.with_lists([*rule.spec.named_lists, *self.lists])
            rule.candidate.warnings.extend([*_other_names(filled, brought), *warn_of_empty_lists(filled)])
        self._report_other_lists(specs)

    def _report_other_lists(self, specs: Sequence[RuleSpec]) -> None:
        """Those that differ from the file's, where no rule is imported that would say so."""
        told = {warning for rule in self.rules for warning in rule.candidate.warnings}
        for entry in self.file.lists:
            brought = [entry.for_rules]
            for warning in {each for spec in specs for each in _other_names(spec, brought)} - told:
                self.file.reasons[entry.line] = warning

    def plan_notes(self, keep: Collection[int] | None) -> None:
        scope = refer_to_space(self.actor, self.space_id).scope if self.space_id else Scope()
        for position, reference in enumerate(self.file.references):
            if keep is not None and position not in keep:
                self.file.skip(reference.lines, "Reference text, which you left out.")
            elif is_noted(self.actor, reference, self.space_id):
                self.file.skip(reference.lines, "Reference text, which is a wiki note already.")
            else:
                self.file.skip(reference.lines, "Reference text, offered as a wiki note.")
                retires = self._claim(self._made_from(reference.pieces, scope))
                self.notes.append(PlannedNote(position, reference, retires))

    def _prepare(self, candidate: Candidate, *, enforce: bool) -> Planned:
        fields = self.fitter.fields(candidate)
        if enforce and candidate.reading.suggested_mode:
            fields["mode"] = candidate.reading.suggested_mode
        if candidate.cases:
            fields["cases"] = [case.to_json() for case in candidate.cases]
        spec = prepare_rule(self.actor, fields)
        candidate.warnings.extend(warn_of_reviewers(self.actor, spec))
        if spec.scope.is_global or spec.tier == "core":
            self.actor.require_superadmin("import a global or core rule")
        alternatives = [self._prepare(other, enforce=False) for other in candidate.alternatives]
        return Planned(candidate, fields, spec, alternatives=alternatives)

    def _require_new(self, candidate: Candidate, spec: RuleSpec) -> list[str]:
        """Refuse what the project has or has retired. Returns the ids of the rules that this one improves on.

        Those are the rules which the same words became in an earlier import, if nobody touched them.
        """
        fingerprint = fingerprint_of(spec)
        earlier = self._earlier_readings(candidate, spec)
        different = [rule for rule in earlier if rule.fingerprint != fingerprint and not rule.outranks(spec)]
        if improved := self._claim(different):
            candidate.warnings.extend(
                _PART_STAYS.format(rule.title) for rule in earlier if rule.id not in improved
            )
            return improved
        if not earlier:
            return []
        known = earlier[0]
        is_same = known.fingerprint == fingerprint or known.outranks(spec)
        is_present = is_same and known.status in Page.CURRENT
        if self.include_retired and not is_present:
            return []
        if is_present and known.status in (Page.Status.ACTIVE, candidate.notes.get("status")):
            raise Conflict(f"This rule already exists: “{known.title}”")
        self.retired_count += 1
        raise Conflict(_WHY_NOT[known.status].format(known.title))

    def _earlier_readings(self, candidate: Candidate, spec: RuleSpec) -> list[Known]:
        entry = candidate.entry
        if known := self._known.find([fingerprint_of(spec), *import_keys(entry, spec)]):
            return [known]
        # Before its tools were known, the whole paragraph was one rule.
        whole = self._known.find(import_keys(replace(entry, part=0), spec))
        if whole and spec.action in whole.action and whole.id not in self._spoken_for:
            return [whole]
        if not entry.text:
            return []
        found = self._made_from(entry.pieces or (entry.text, spec.action), spec.scope)
        is_replaceable = any(rule.id in self._untouched for rule in found)
        return [] if _are_a_small_part(found, spec) and not is_replaceable else found

    def _made_from(self, pieces: Sequence[str], scope: Scope) -> list[Known]:
        return [rule for rule in self._known.made_from(pieces, scope) if rule.id not in self._spoken_for]

    def _claim(self, rules: Sequence[Known]) -> list[str]:
        """The ids of those that a new reading may replace. No other line will."""
        free = self._untouched - self._spoken_for
        ids = [rule.id for rule in rules if rule.id in free]
        self._spoken_for.update(ids)
        return ids

    def _drop_links_to(self, new: Sequence[Step]) -> None:
        """To those of them that are left out."""
        steps = [rule.step for rule in self.rules if rule.step]
        left_out = {step.key for step in new} - {step.key for step in steps}
        for step in steps:
            for name in LINKS:
                step.lost_links += left_out.intersection(step.fields[name])
                step.fields[name] = [key for key in step.fields[name] if key not in left_out]

    def _warn_of_lost_links(self) -> None:
        reachable = {*self.ids, *(name for rule in self.rules for name in rule.names)}
        for rule in self.rules:
            linked = {id for name in LINKS for id in rule.candidate.fields[name]}
            if rule.step.lost_links if rule.step else linked - reachable:
                rule.candidate.warnings.append(_LOST_LINK)

    @contextmanager
    def skipping(self, lines: Iterable[int]) -> Iterator[None]:
        try:
            yield
        except (Invalid, Forbidden, Conflict) as error:
            self.file.skip(lines, error.message)


def _other_names(rule: RuleSpec, brought: Sequence[NameList]) -> Iterator[str]:
    for here in rule.named_lists:
        (theirs,) = pick_lists([here.title], brought)
        if theirs.names and here.names and set(map(name_key, theirs.names)) != set(map(name_key, here.names)):
            yield f"The list “{here.title}” has other names here than in the file. It stays as it is."


def _are_a_small_part(earlier: Sequence[Known], spec: RuleSpec) -> bool:
    """One item that the project has already is no reason to leave out its whole list."""
    known_words = sum(len(words_of(rule.action)) for rule in earlier)
    _, items = split_list(spec.action) or ("", [])
    return known_words < len(words_of(" ".join(items))) / 2
