"""The rows of a file of traces, as conversations to import."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from naturali.doors.spans import langfuse, otlp
from naturali.doors.spans.keeping import is_about_agent
from naturali.doors.spans.links import group_traces, marks_of
from naturali.doors.spans.runs import Run, read_runs
from naturali.doors.spans.sessions import Session, join_runs
from naturali.doors.spans.sizes import MAX_TRACE_SPANS
from naturali.doors.spans.span import Span
from naturali.doors.spans.steps import Step
from naturali.doors.spans.trees import grow
from naturali.turns.gaps import CAPTURE_STATUS, Gap

_NO_AGENT = "No span here is a call to a model or a tool, in any convention that Naturali reads."
_TOO_MANY = f"This trace, with those that go on from it, has more than {MAX_TRACE_SPANS:,} spans of an agent."
_NO_CONTENT = "Some of what was said is not in this trace, so rules cannot be checked on it."


class SpanRow(NamedTuple):
    line: int
    conversation: dict[str, Any] | None = None
    problem: str = ""
    format: str = ""


@dataclass
class _Trace:
    line: int  # the first that has a span of it
    format: str
    spans: list[Span] = field(default_factory=list)
    lack: str = ""


def holds_spans(value: Any) -> bool:
    return otlp.is_otlp(value) or langfuse.is_langfuse(value)


def read_span_rows(rows: list[tuple[int, Any]]) -> list[SpanRow]:
    """A trace may be spread over many rows, and a conversation over many traces."""
    traces: dict[str, _Trace] = {}
    faults = [
        SpanRow(line, problem=problem) for line, value in rows for problem in _collect(line, value, traces)
    ]
    for trace_id in [id for id, trace in traces.items() if _has_too_many(trace.spans)]:
        faults.append(SpanRow(traces.pop(trace_id).line, problem=_TOO_MANY))
    trees = {trace_id: grow(trace.spans) for trace_id, trace in traces.items()}
    marks = [mark for tree in trees.values() for mark in marks_of(tree)]
    runs = []
    for group in group_traces(traces, marks):
        spans = [span for trace_id in sorted(group) for span in traces[trace_id].spans]
        if len(group) > 1 and _has_too_many(spans):
            faults.append(SpanRow(min(traces[id].line for id in group), problem=_TOO_MANY))
            continue
        tree = trees[min(group)] if len(group) == 1 else grow(spans)
        if its_runs := read_runs(tree):
            runs += its_runs
        else:
            faults += [
                SpanRow(traces[id].line, problem=_lack(traces[id])) for id in group if _lack(traces[id])
            ]
    found = [_row(session, traces) for session in join_runs(runs)]
    if rows and not found and not faults:
        faults.append(SpanRow(rows[0][0], problem=_NO_AGENT))
    return sorted([*found, *faults], key=lambda row: row.line)


def _collect(line: int, value: Any, traces: dict[str, _Trace]) -> list[str]:
    """Adds the row's spans to their traces. Returns what is wrong with it."""
    lacks: dict[str, str] = defaultdict(str)
    if otlp.is_otlp(value):
        try:
            batch = otlp.read_json(value)
        except ValueError as error:
            return [f"This is not OTLP: {error}."]
        name, spans, problems = "OpenTelemetry traces", batch.spans, batch.problems
    else:
        export = langfuse.read_export(value)
        name, spans, problems = "Langfuse traces", export.spans, export.problems
        lacks.update(export.bare_traces)
    for span in spans:
        trace = traces.setdefault(span.trace_id, _Trace(line, name))
        trace.spans.append(span)
        trace.lack = lacks[span.trace_id]
    return list(dict.fromkeys(problems))


def _has_too_many(spans: list[Span]) -> bool:
    """Queries and requests do not count."""
    return (
        len(spans) > MAX_TRACE_SPANS and sum(is_about_agent(Step(each)) for each in spans) > MAX_TRACE_SPANS
    )


def _lack(trace: _Trace) -> str:
    return trace.lack if len(trace.spans) == 1 else ""


def _row(session: Session, traces: dict[str, _Trace]) -> SpanRow:
    first = traces[session.runs[0].turns[0].trace_id]
    problems = [problem for run in session.runs for problem in _problems(run, traces)]
    return SpanRow(first.line, session.as_conversation(), " ".join(dict.fromkeys(problems)), first.format)


def _problems(run: Run, traces: dict[str, _Trace]) -> list[str]:
    if lack := _lack(traces[run.turns[0].trace_id]):
        return [lack]
    statuses = {message.get(CAPTURE_STATUS) for turn in run.turns for message in turn.messages}
    return [*run.problems, *([_NO_CONTENT] if Gap.CONTENT in statuses else [])]
