"""A project's active rules, arranged so that a turn touches only those that can concern it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import product

from naturali.turns.facts import Call, TurnFacts
from wiki.engine import spec
from wiki.engine.checks import covers_tool
from wiki.engine.encoder import Matrix
from wiki.engine.gate import CallFiring, judge_call
from wiki.engine.keywords import KeywordIndex
from wiki.engine.semantic import SemanticIndex
from wiki.engine.spec import RuleSpec

Filters = tuple[str, ...]

_NO_TENANT = "\0"


class Shelf:
    """The rules of one scope, indexed by trigger."""

    def __init__(self, rules: Sequence[RuleSpec], vectors: Mapping[str, Matrix]) -> None:
        self.rules = rules
        self.standing = [rule for rule in rules if rule.standing]
        self.always = [rule for rule in rules if isinstance(rule.trigger, spec.Always)]
        self.keywords = KeywordIndex(
            (r.id, r.trigger.phrases) for r in rules if isinstance(r.trigger, spec.Keyword)
        )
        semantic = [rule for rule in rules if isinstance(rule.trigger, spec.Semantic)]
        embedded = [rule for rule in semantic if len(vectors.get(rule.id, ()))]
        self.semantic = SemanticIndex(embedded, vectors) if embedded else None
        self.unembedded = [rule for rule in semantic if not len(vectors.get(rule.id, ()))]
        self.events: dict[str, list[RuleSpec]] = defaultdict(list)
        for rule in rules:
            if isinstance(rule.trigger, spec.Event):
                self.events[rule.trigger.name].append(rule)
        on_tools = [(rule, rule.trigger) for rule in rules if isinstance(rule.trigger, spec.ToolUse)]

        @lru_cache(maxsize=2000)
        def for_tool(name: str) -> list[RuleSpec]:
            return [rule for rule, trigger in on_tools if covers_tool(trigger, name)]

        self.for_tool = for_tool


class RuleSet:
    """Immutable once built, so threads share it. `vectors` holds `Encoder.encode_trigger` by rule id."""

    def __init__(
        self, rules: Iterable[RuleSpec], vectors: Mapping[str, Matrix], previous: "RuleSet | None" = None
    ) -> None:
        """Unchanged shelves are taken from `previous`: one customer's note rebuilds only theirs."""
        self.rules = {rule.id: rule for rule in rules}
        self.vectors = vectors
        by_scope: dict[Filters, list[RuleSpec]] = defaultdict(list)
        for rule in self.rules.values():
            by_scope[_filters_of(rule)].append(rule)
        self._shelves: dict[Filters, Shelf] = {
            filters: (previous and previous._reusable(filters, members, vectors)) or Shelf(members, vectors)
            for filters, members in by_scope.items()
        }

    def with_rule(self, rule: RuleSpec, vectors: Matrix | None) -> "RuleSet":
        """The set as it would be with this rule added, or in place of the one with its id."""
        kept = {id: rows for id, rows in self.vectors.items() if id != rule.id}
        added = {} if vectors is None else {rule.id: vectors}
        return RuleSet((self.rules | {rule.id: rule}).values(), kept | added, self)

    def _reusable(
        self, filters: Filters, rules: list[RuleSpec], vectors: Mapping[str, Matrix]
    ) -> Shelf | None:
        shelf = self._shelves.get(filters)
        if shelf and shelf.rules == rules and all(vectors.get(r.id) is self.vectors.get(r.id) for r in rules):
            return shelf
        return None

    def shelves_for(self, facts: TurnFacts) -> list[Shelf]:
        return [
            self._shelves[filters] for filters in _holding(_filters_met(facts)) if filters in self._shelves
        ]

    def judge_call(self, call: Call, facts: TurnFacts) -> list[CallFiring]:
        rules = (rule for shelf in self.shelves_for(facts) for rule in shelf.for_tool(call.name))
        return [firing for rule in rules if (firing := judge_call(rule, call, facts))]


def _filters_of(rule: RuleSpec) -> Filters:
    scope = rule.scope
    # A customer without a tenant is not the customer of the same name within one.
    tenant = scope.tenant or (_NO_TENANT if rule.customer_note else "")
    return scope.agent_id, scope.role, tenant, scope.end_user


def _filters_met(facts: TurnFacts) -> Filters:
    return facts.agent_id, facts.agent_role, facts.tenant or _NO_TENANT, facts.end_user


@lru_cache(maxsize=1000)
def _holding(met: Filters) -> list[Filters]:
    """Every scope that holds for a turn: sixteen at most, widest first."""
    return list(product(*(("", value) if value else ("",) for value in met)))
