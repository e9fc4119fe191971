"""The other rules that the editor offers to mark as conflicting or compatible."""

from collections.abc import Sequence
from dataclasses import dataclass

from wiki.engine.overlaps import Overlap
from wiki.engine.spec import read_stored_trigger
from wiki.forms.rule_fields import LINKS
from wiki.forms.rules import RuleForm
from wiki.models import ProceduralRule
from wiki.selectors.pages import search_pages
from wiki.selectors.rules import visible_rules

SHOWN = 6


@dataclass(frozen=True, slots=True)
class Link:
    rule: ProceduralRule
    kind: str  # a key of `LINKS`

    @property
    def when(self) -> str:
        return read_stored_trigger(self.rule.trigger).describe()


class Links:
    """The rules already marked, then those that the search finds or, without one, those that overlap."""

    def __init__(self, form: RuleForm, overlaps: Sequence[Overlap]) -> None:
        self._form = form
        self.query = form.values["link_query"]
        others = visible_rules(form.actor).exclude(pk=form.values["rule_id"])
        marked = {id: kind for kind in LINKS if kind for id in form.values[kind]}
        if self.query:
            found = search_pages(others, self.query).order_by("status", "-created_at")
            offered = list(found.values_list("pk", flat=True)[: SHOWN + 1])
        else:
            offered = [overlap.rule.id for overlap in overlaps[:SHOWN]]
        self.found_nothing = bool(self.query) and not offered
        self.found_more = len(offered) > SHOWN
        ids = list(dict.fromkeys([*marked, *offered[:SHOWN]]))
        rules = others.in_bulk(ids)
        self.rows = [Link(rules[id], marked.get(id, "")) for id in ids if id in rules]

    @property
    def have_changed(self) -> bool:
        """Marking a rule redraws nothing, so that the list holds still under the pointer."""
        is_new_search = self.query != self._form.values["links_found_for"]
        return is_new_search or any(row.rule.pk not in self._form.links_shown for row in self.rows)
