"""What the agent had looked up when it made a held call."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from approvals.briefing.rule_fields import Place, below
from approvals.briefing.sheets import Sheet, has_place, make_sheet
from approvals.call_words import label
from naturali.core.text import canonical_json, shorten
from naturali.turns import history
from naturali.turns.facts import Call, PastCall
from naturali.turns.models import ToolCall
from wiki.engine.records import Records
from wiki.engine.records.names import as_id, id_fields, kind_of, nouns_of, only_reads, singular, thing_of
from wiki.engine.records.unwrapping import unwrap
from wiki.parsing.tools import FACTS, Tool

_RECORDS_ON_SHOW, _MOST_SHEETS = 4, 10
_RESULTS_ON_SHOW = 2  # where the call is about no record
_ASKED_WITH_LENGTH = 40

Record = Mapping[str, Any]


@dataclass(frozen=True)
class LookedUp:
    sheets: Sequence[Sheet]
    folded: Sequence[Sheet]
    left_out: int  # the records and look-ups that only the trace has
    lacking: Sequence[str]  # the kinds of record that a holding rule reads, and that the agent had not seen


def looked_up_before(attempt: ToolCall, read: Sequence[Place]) -> LookedUp:
    """The records that the call is about, those that the rules `read` first. Then other look-ups, newest first."""
    call = _as_it_was_made(attempt)
    records = Records(call)
    wanted = {place[0]: records.get(place[0]) for place in below(read, "records")}
    about = _each_once({**wanted, **records.seen()})
    others = _other_results(call, [record for _, record in about])
    sheets = [_record_sheet(thing, record, read) for thing, record in about[:_MOST_SHEETS]]
    sheets += [_result_sheet(past, body, read) for past, body in others[: _MOST_SHEETS - len(sheets)]]
    on_show = min(len(about), _RECORDS_ON_SHOW) or _RESULTS_ON_SHOW
    lacking = [label(thing).lower() for thing, record in wanted.items() if record is None]
    return LookedUp(sheets[:on_show], sheets[on_show:], len(about) + len(others) - len(sheets), lacking)


def is_look_up(tool_name: str) -> bool:
    """`refund_policy` is one too, as it is named after what it tells."""
    tool = Tool(tool_name)
    is_named_after_a_fact = not FACTS.isdisjoint(tool.senses[-1:])
    return only_reads(tool_name) or (is_named_after_a_fact and not tool.writes)


def _as_it_was_made(attempt: ToolCall) -> Call:
    turn = attempt.generation
    earlier = history.earlier_calls(turn, answered_by=attempt.created_at)
    return history.describe(attempt, list(turn.calls.all()), earlier, None)


def _each_once(found: Mapping[str, Any]) -> list[tuple[str, Record]]:
    """A rule may know a record by another name than the call does, and an argument may name a list of them."""
    named: dict[str, tuple[str, Record]] = {}
    for thing, value in found.items():
        for record in value if isinstance(value, list) else [value]:
            if record:
                named.setdefault(canonical_json(record), (thing, record))
    return list(named.values())


def _record_sheet(thing: str, record: Record, read: Sequence[Place]) -> Sheet:
    own_ids = sorted(name for name in id_fields(record) if kind_of(thing_of(name)) in ("", kind_of(thing)))
    title, places = label(singular(thing)), below(read, "records", thing)
    if own_ids and len(record) > 1 and (own_ids[0],) not in places:
        title += f" {as_id(record[own_ids[0]])}"
        record = {name: value for name, value in record.items() if name != own_ids[0]}
    return make_sheet(title, record, [*places, *_read_of_a_result(record, read)])


def _result_sheet(past: PastCall, body: Any, read: Sequence[Place]) -> Sheet:
    asked_with = [shorten(as_id(value), _ASKED_WITH_LENGTH) for _, value in sorted(past.args.items())]
    title = ": ".join(filter(None, [label(past.name), ", ".join(filter(None, asked_with))]))
    return make_sheet(title, body, _read_of_a_result(body, read))


def _read_of_a_result(body: Any, read: Sequence[Place]) -> list[Place]:
    """What a `called_before` check asks of a look-up's `result`."""
    return [place for place in below(read, "result") if has_place(body, place)]


def _other_results(call: Call, shown: Sequence[Record]) -> list[tuple[PastCall, Any]]:
    results = ((past, _body(past)) for past in _latest_look_ups(call))
    return [(past, body) for past, body in results if not any(_is_the_same(body, each) for each in shown)]


def _latest_look_ups(call: Call) -> Iterator[PastCall]:
    """Newest first, without those that were asked again."""
    asked = set()
    for past in reversed(call.history):
        question = (past.name, canonical_json(past.args))
        if past.settled and past.ok and is_look_up(past.name) and question not in asked:
            asked.add(question)
            if past.result not in (None, ""):
                yield past


def _body(past: PastCall) -> Any:
    ids = {as_id(past.args[name]) for name in id_fields(past.args)}
    return unwrap(past.result, "".join(nouns_of(past.name)[-1:]), ids)


def _is_the_same(body: Any, record: Record) -> bool:
    """Whether the result is that record, perhaps as it was before a change."""
    if isinstance(body, list) and len(body) == 1:
        body = body[0]
    if not isinstance(body, dict) or not body:
        return False
    shared = body.keys() & record.keys()
    ids = shared.intersection(id_fields(body))
    agrees = all(body[name] == record[name] for name in ids or shared)
    return agrees and len(shared) > len(body) / 2
