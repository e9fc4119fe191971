"""What the editor shows beside the form. Each part is worked out when the template asks for it."""

from contextlib import suppress
from functools import cached_property

from naturali.core.actor import Can
from naturali.core.crypto import digest
from naturali.core.errors import Invalid
from naturali.core.text import canonical_json
from naturali.turns.models import ToolCall
from wiki.editor.controls import EXAMPLES, WHEN
from wiki.engine import rule_words
from wiki.engine.list_words import Ask
from wiki.engine.name_lists import title_key
from wiki.engine.overlaps import Overlap
from wiki.engine.spec import GATING_MODES, RuleSpec, read_rule
from wiki.engine.strict import SpecError
from wiki.forms.rules import RuleForm
from wiki.kinds.trigger import MeaningTrigger
from wiki.models import ProceduralRule, RuleCase
from wiki.selectors.rules import find_duplicate
from wiki.trials.cases import case_from_call, catches, doubt_about, failed_cases
from wiki.trials.drafts import find_overlaps
from wiki.trials.messages import Trial, try_message
from wiki.views.editor_links import Links
from wiki.views.readings import Said, say_reading

TRIAL_LENGTH = 10_000
_LONGEST_ID = 18  # digits that are sure to fit a 64-bit column
_IDLE_EXAMPLES = "The example messages will not be saved: only a rule that fires by Meaning uses them."
_EFFECTS = {
    "observe": "only observe",
    "instruct": "instruct the agent",
    "approve": "hold these calls",
    "block": "block these calls",
}


class Preview:
    def __init__(self, form: RuleForm, case: RuleCase | None = None) -> None:
        self.form = form
        self._given_case = case
        self.project_id = form.actor.project_id
        self.spec: RuleSpec | None = None
        self.problem = ""
        try:
            self.spec = form.read_spec()
        except Invalid as error:
            self.problem = "" if form.is_blank else error.message

    @cached_property
    def words(self) -> dict[str, str]:
        if not (spec := self.spec):
            return {}
        return {
            "when": rule_words.describe_occasion(spec),
            "check": rule_words.describe_check(spec.check),
            "mode": rule_words.describe_mode(spec),
            "scope": rule_words.describe_scope(
                spec.scope, dict(self.form.agents).get(spec.scope.agent_id, "")
            ),
            "for_agent": rule_words.word_for_agent(spec),
            "given": _when_given(spec),
        }

    @property
    def effect(self) -> str:
        """The end of the Save button's label."""
        if not self.spec:
            return ""
        if self.form.values["status"] == "inactive":
            return "keep it inactive"
        return "stop these replies" if self.spec.stops_replies else _EFFECTS[self.spec.mode]

    @property
    def suggested_mode(self) -> str:
        """Prose never switches a gate on. Where it asks for one, the editor offers it."""
        if not self.spec or self.spec.mode in GATING_MODES:
            return ""
        suggested = self.form.parsed.suggested_mode
        if self.spec.is_about_replies:
            return "block" if suggested == "block" else ""
        return suggested if suggested in GATING_MODES and self.spec.trigger.on_calls else ""

    @cached_property
    def readings(self) -> list[tuple[str, Said]]:
        """Each with its place. Empty unless there is a choice."""
        said = []
        for place, reading in enumerate(self.form.offered):
            with suppress(SpecError):
                spec = read_rule({part: reading.fields.get(part) for part in ("trigger", "action", "check")})
                said.append((str(place), say_reading(spec, reading)))
        return said if len(said) > 1 else []

    @property
    def warnings(self) -> list[str]:
        values = self.form.values
        unread = self.form.parsed.warnings if values["text"] else []
        has_examples = any(values[name] for name in EXAMPLES)
        if has_examples and not WHEN.stands_at(values, MeaningTrigger):
            return [*unread, _IDLE_EXAMPLES]
        return unread

    @property
    def asks(self) -> list[tuple[Ask, str]]:
        """Each with what has been typed in answer."""
        return [(ask, self.form.typed_names.get(title_key(ask.list.title), "")) for ask in self.form.asks]

    @property
    def asks_key(self) -> str:
        """Unchanged while the rule is half-written, so that typed names outlast a rewording."""
        if not self.spec and self.form.names_asked:
            return self.form.names_asked
        return digest(canonical_json([ask.question for ask in self.form.asks]))

    @cached_property
    def missed(self) -> list[str]:
        current = self.form.current
        if not self.spec or current is None or current.project_id != self.project_id:
            return []
        return failed_cases(current, self.spec)

    @cached_property
    def catches_call(self) -> bool | None:
        """None unless the rule is being saved from a rejected call."""
        return catches(self.spec, self._case) if self.spec and self._case else None

    @cached_property
    def doubt(self) -> str:
        """Why the rule cannot decide on the rejected call."""
        return doubt_about(self.spec, self._case) if self.spec and self._case else ""

    @cached_property
    def unknown_fields(self) -> list[str]:
        return self.form.unknown_fields(self.spec) if self.spec else []

    @cached_property
    def _case(self) -> RuleCase | None:
        if self._given_case:
            return self._given_case
        call_id = str(self.form.values["call_id"])
        is_an_id = call_id.isdecimal() and len(call_id) <= _LONGEST_ID
        if not is_an_id:
            return None
        call = ToolCall.objects.filter(project_id=self.project_id, pk=int(call_id)).first()
        return case_from_call(call) if call else None

    @cached_property
    def duplicate(self) -> ProceduralRule | None:
        return find_duplicate(self.project_id, self.spec, self.spec.id) if self.spec else None

    @cached_property
    def trial(self) -> Trial | None:
        message = self.form.values["trial_message"][:TRIAL_LENGTH]
        return try_message(self.project_id, self.spec, message) if self.spec and message else None

    @cached_property
    def overlaps(self) -> list[Overlap]:
        return find_overlaps(self.project_id, self.spec) if self.spec else []

    @cached_property
    def links(self) -> Links:
        return Links(self.form, self.overlaps)

    @cached_property
    def backtest_key(self) -> str:
        """Of what a backtest depends on, so that rewording the action does not run it again."""
        fields = self.spec.to_json() if self.spec else {}
        parts = [fields.get(name) for name in ("trigger", "check", "mode", "scope")]
        names = [each.names for each in self.spec.named_lists] if self.spec else []
        return digest(canonical_json([parts, names]))

    @property
    def may_save(self) -> bool:
        return self.form.actor.can(Can.MANAGE) or bool(self.form.values["call_id"])


def _when_given(rule: RuleSpec) -> str:
    if rule.mode == "observe":
        return "Nothing while the rule only observes. In any other mode:"
    if rule.standing or rule.trigger.unconditional:
        return "In every prompt:"
    if rule.trigger.on_calls:
        return "In the prompt whenever the tool is on offer:"
    if rule.trigger.learns:
        return "In every prompt while all such rules fit, and always when it fires:"
    return "In the prompt when the rule fires:"
