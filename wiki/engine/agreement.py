"""Keeping a rule's words and its condition in step through an edit.

"Refunds over $200 need approval" states its limit twice: for people and the agent in the action, and for
the gate in `args.amount > 200`. When an edit changes one of them, the other follows if there is no doubt
about how. Otherwise the difference is reported, and the edit must not be saved as it is.
"""

from collections.abc import Sequence
from copy import deepcopy

from wiki.engine.edited_names import compare_meanings, compare_names
from wiki.engine.edited_numbers import compare_new_limits, compare_numbers
from wiki.engine.edits import CONDITIONS, NAME_LISTS, WORDS, Agreement, Edit, Rule, value_at
from wiki.parsing import Tool


def keep_in_step(before: Rule, after: Rule, tools: Sequence[Tool] = ()) -> Agreement:
    """Compare an edit with the rule as it was. Only what the edit pulled apart counts."""
    edit = Edit(before, after, Agreement(deepcopy(dict(after))))
    if any(value_at(before, place) != value_at(after, place) for place in (*WORDS, *CONDITIONS, *NAME_LISTS)):
        compare_numbers(edit)
        compare_names(edit)
        if not edit.result.differences:
            edit = edit._replace(after=edit.result.rule)
            compare_new_limits(edit)
            compare_meanings(edit, tools)
    return edit.result
