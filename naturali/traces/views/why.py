"""Why did a rule not fire? Any rule, held against one recorded turn."""

from dataclasses import dataclass, replace
from functools import cached_property

from django.http import HttpResponse

from naturali.core.text import clean_text
from naturali.turns.models import Generation
from naturali.turns.seen_tools import Schema, tool_schemas
from naturali.turns.selectors import access_trace
from naturali.turns.turn import Turn
from naturali.web.pages import PageRequest, crumb, page, paginate, render_page
from wiki.engine.gate import judge_call
from wiki.engine.match import Match, match_turn
from wiki.engine.spec import RuleSpec
from wiki.kinds.trigger import CallTrigger, ReplyTrigger, TurnTrigger
from wiki.models import Page, ProceduralRule
from wiki.runtime.encoding import encode_message, load_encoder
from wiki.runtime.rulesets import load_rules
from wiki.selectors.firings import carried_firings
from wiki.selectors.pages import search_pages
from wiki.selectors.rules import visible_rules

RULES_A_PAGE = 20


@dataclass(frozen=True)
class Explanation:
    label: str
    text: str
    tone: str = "neutral"
    can_learn: bool = False  # making the message one of its examples would make it fire


@page()
def explain_rules(request: PageRequest, trace_id: str) -> HttpResponse:
    turn = access_trace(request.actor, trace_id)
    rules = search_pages(visible_rules(request.actor), clean_text(request.GET.get("q", "")))
    if rule_id := clean_text(request.GET.get("rule", "")):
        rules = rules.filter(pk=rule_id)
    shown, examiner = paginate(request, rules.order_by("status", "-created_at"), RULES_A_PAGE), Examiner(turn)
    context = {
        "title": "Why did a rule not fire?",
        "breadcrumbs": [
            crumb(request, "Traces", "traces:list"),
            crumb(request, "Trace", "traces:detail", trace_id),
        ],
        "turn": turn,
        "page": shown,
        "rows": [(rule, rule.spec.trigger.describe(), examiner.explain(rule)) for rule in shown],
    }
    return render_page(request, "traces/why.html", context)


class Examiner:
    """Runs today's rules on the turn with the engine's own functions, and writes nothing."""

    def __init__(self, generation: Generation) -> None:
        self.turn = Turn(generation)
        self.facts = self.turn.facts
        self.fired = set(generation.firings.values_list("rule_id", flat=True))
        self.in_force_since = {each.rule_id: each.since_turn for each in carried_firings(generation)}

    @cached_property
    def match(self) -> Match:
        encoder = load_encoder()
        rules = load_rules(self.turn.project_id, encoder)
        return match_turn(rules, self.facts, encode_message(encoder, self.facts.message))

    def explain(self, rule: ProceduralRule) -> Explanation:
        """The rule is tried on the real text while that is kept, and its words may quote it."""
        explanation = self._explain(rule)
        return replace(explanation, text=self.turn.masker.mask_quoting(explanation.text))

    def _explain(self, rule: ProceduralRule) -> Explanation:
        if rule.pk in self.fired:
            return Explanation("Fired", "It did fire on this turn.", "ok")
        if since := self.in_force_since.get(rule.pk):
            return Explanation("In force", f"It fired on turn {since}, and still applied on this one.", "ok")
        if self.turn.generation.erased_at:
            return Explanation("Erased", "This turn’s text was erased, so the rule cannot be tried on it.")
        if rule.status != Page.Status.ACTIVE:
            return Explanation(rule.status.capitalize(), f"The rule is {rule.status}, so it never fires.")
        if outside := self._outside_scope(rule):
            return Explanation("Out of scope", outside)
        return self._why_silent(rule.spec) or Explanation(
            "Would fire now", self._what_changed(rule), "accent"
        )

    def _what_changed(self, rule: ProceduralRule) -> str:
        began = self.turn.generation.created_at
        if rule.updated_at < began:
            return "Its trigger matches today. Other rules, the agent or the embedder have changed since."
        return f"The rule was {'written' if rule.created_at > began else 'changed'} after this turn."

    def _outside_scope(self, rule: ProceduralRule) -> str:
        if rule.agent_id not in ("", self.facts.agent_id):
            return f"It is for another agent than {self.turn.generation.agent_name}."
        filters = (
            ("agent role", rule.role, self.facts.agent_role),
            ("tenant", rule.tenant, self.facts.tenant),
            ("end user", rule.end_user, self.facts.end_user),
        )
        for name, wanted, actual in filters:
            if wanted not in ("", actual):
                had = f"“{actual}”" if actual else "none"
                return f"It is for the {name} “{wanted}”, and this turn had {had}."
        return ""

    def _why_silent(self, rule: RuleSpec) -> Explanation | None:
        """None if the rule would fire now."""
        trigger = rule.trigger
        if isinstance(trigger, CallTrigger):
            return self._why_not_on_calls(rule, trigger)
        if isinstance(trigger, ReplyTrigger):
            said = [self.turn.generation.output_text, *(each.assistant_text for each in self.turn.attempts)]
            return (
                None if any(map(trigger.match, said)) else Explanation("No match", trigger.explain_silence())
            )
        if any(hit.rule.id == rule.id for hit in self.match.hits):
            return None
        if isinstance(trigger, TurnTrigger):
            return Explanation("No match", trigger.explain_silence(self.facts))
        return self._why_not_by_meaning(rule)

    def _why_not_by_meaning(self, rule: RuleSpec) -> Explanation:
        score = self.match.contest.score_of(rule.id) if self.match.contest else None
        if score is None:
            return Explanation(
                "Not compared", "There is no message to compare, or the embedder is unavailable."
            )
        if score.rival:
            text = f"It scores {score.score:.2f}, but “{score.rival.title}” fits the message better."
            return Explanation("Lost to a rival", text, "warn", can_learn=True)
        return Explanation("No match", score.reason, can_learn=True)

    def _why_not_on_calls(self, rule: RuleSpec, trigger: CallTrigger) -> Explanation | None:
        attempts = self.turn.attempts
        covered = (attempt for attempt in attempts if trigger.covers(attempt.name))
        calls = (self.turn.describe(attempt, self.schemas.get(attempt.name)) for attempt in covered)
        if any(judge_call(rule, call, self.facts) for call in calls):
            return None
        return Explanation("No match", trigger.explain_silence([attempt.name for attempt in attempts]))

    @cached_property
    def schemas(self) -> dict[str, Schema]:
        return tool_schemas(self.turn.project_id, self.turn.generation.agent_id)
