"""The steps of some traces, with each model call and each run of a tool once, however many spans describe it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from naturali.doors.spans.conventions.account import Kind
from naturali.doors.spans.model_calls import ModelCall
from naturali.doors.spans.payloads import Prompts
from naturali.doors.spans.span import Span
from naturali.doors.spans.steps import Step
from naturali.telemetry import SCOPE

_DEEPEST = 100


@dataclass
class Tree:
    steps: list[Step]  # in the order in which they began
    model_calls: list[ModelCall]
    tool_runs: list[Step]

    @property
    def is_rooted(self) -> bool:
        """Whether each step's parent has arrived. A span is sent when it ends, so the root comes last."""
        return all(step.parent or not step.span.parent_id for step in self.steps)


def is_ours(span: Span) -> bool:
    """A collector may hand us the spans that we exported ourselves."""
    return span.scope == SCOPE


def grow(spans: Iterable[Span]) -> Tree:
    steps = _connected(spans)
    model_calls = _model_calls(steps)
    _recognise_tools(steps, model_calls)
    tool_runs = [step for step in steps if step.kind == Kind.TOOL and not _repeats_its_parent(step)]
    return Tree(steps, model_calls, tool_runs)


def split_by_end_user(tree: Tree) -> list[Tree]:
    """A job may serve many people in one trace. A sub-agent works for whoever its caller does."""
    owners = {step: _end_user_of(step) for step in tree.steps}
    named = dict.fromkeys(filter(None, (owners[call.step] for call in tree.model_calls)))
    if len(named) < 2:
        return [tree]
    parts: dict[str, Tree] = defaultdict(lambda: Tree([], [], []))
    for step in tree.steps:
        parts[owners[step]].steps.append(step)
    for call in tree.model_calls:
        parts[owners[call.step]].model_calls.append(call)
    for run in tree.tool_runs:
        parts[owners[run]].tool_runs.append(run)
    return [parts[owner] for owner in (*named, "")]


def _end_user_of(step: Step) -> str:
    above = [step, *step.ancestors()]
    tools = [index for index, each in enumerate(above) if each.kind == Kind.TOOL]
    return next(filter(None, (each.end_user for each in above[max(tools, default=0) :])), "")


def _connected(spans: Iterable[Span]) -> list[Step]:
    prompts = Prompts()
    by_id = {(span.trace_id, span.id): Step(span, prompts) for span in spans if not is_ours(span)}
    steps = sorted(by_id.values(), key=lambda step: (step.start, -step.end, step.span.id))
    for step in steps:
        parent = by_id.get((step.span.trace_id, step.span.parent_id))
        if parent and _may_adopt(parent, step):
            step.parent = parent
            parent.children.append(step)
    return steps


def _may_adopt(parent: Step, child: Step) -> bool:
    """Not if that would close a circle."""
    for depth, ancestor in enumerate(parent.ancestors()):
        if ancestor is child or depth > _DEEPEST:
            return False
    return parent is not child


def _model_calls(steps: list[Step]) -> list[ModelCall]:
    """A framework's span may wrap the client library's. The inner ones count, and borrow what they lack."""
    models = [step for step in steps if step.kind == Kind.MODEL]
    wrappers = {step: _wrappers_of(step) for step in models}
    wrapping = {wrapper for each in wrappers.values() for wrapper in each}
    inner = [step for step in models if step not in wrapping]
    last_in = {wrapper: step for step in inner for wrapper in wrappers[step]}
    calls: list[ModelCall] = []
    running: list[ModelCall] = []
    for step in inner:
        call = ModelCall(step, [wrapper for wrapper in wrappers[step] if last_in[wrapper] is step])
        running = [other for other in running if other.end > call.start]
        if not any(map(call.is_twin_of, running)):
            calls.append(call)
            running.append(call)
    return calls


def _wrappers_of(step: Step) -> list[Step]:
    wrappers = []
    for ancestor in step.ancestors():
        if ancestor.kind in (Kind.TOOL, Kind.CHECK):
            break
        if ancestor.kind == Kind.MODEL:
            wrappers.append(ancestor)
    return wrappers


def _recognise_tools(steps: list[Step], model_calls: list[ModelCall]) -> None:
    """A plain span that has the name of a tool which a model asked for is a run of that tool."""
    unseen = {request.name for call in model_calls for request in call.requests}
    unseen -= {step.tool_name for step in steps if step.kind == Kind.TOOL}
    for step in steps:
        if step.kind in (Kind.OTHER, Kind.SEARCH) and step.tool_name in unseen:
            step.kind = Kind.TOOL


def _repeats_its_parent(step: Step) -> bool:
    """As the client and the server of one MCP call do."""
    outer = next((each for each in step.ancestors() if each.kind in (Kind.TOOL, Kind.MODEL)), None)
    if outer is None or outer.kind != Kind.TOOL:
        return False
    if step.call_id and outer.call_id:
        return step.call_id == outer.call_id
    return names_agree(step.tool_name, outer.tool_name)


def names_agree(first: str, second: str) -> bool:
    """One may have a prefix that the other lacks: `mcp__shop__refund`, `shop.refund` and `refund`."""
    longer, shorter = sorted((first.lower(), second.lower()), key=len, reverse=True)
    prefix = longer.removesuffix(shorter)
    return longer == shorter or (prefix != longer and prefix.endswith(("__", ".", "-", ":", "/", " ")))
