"""Asking a rule's handler for facts. Nothing here writes a memory."""

import time
from copy import copy
from typing import Any

from memory.ingestion.candidates import HandlerError, Proposal, read_candidates, write_transcript
from memory.ingestion.extractor import extract
from memory.models import MemoryRule, Owner
from memory.services.writing import check_owner
from naturali.agents.calling import resolve_action, run_tool
from naturali.agents.models import Agent, Tool
from naturali.agents.toolbox import offered_name
from naturali.core.actor import Actor
from naturali.turns import pipeline
from naturali.turns.facts import Call
from naturali.turns.hosted.runner import run_turn
from naturali.turns.models import Decision, Generation
from naturali.turns.pipeline.rulings import ask_stages, strictest
from naturali.turns.services.deleting import delete_turns
from naturali.turns.services.hosted import start_turn
from naturali.turns.turn import Turn

HANDLER_SECONDS: float = 60
SOURCE = "memory_rule"  # of the turns that handler agents take

_REQUEST = """\
Read this turn of {day:%Y-%m-%d} and answer with the facts worth keeping, as JSON: \
{{"facts": [{{"content": "...", "tags": {{}}}}]}}, or {{"facts": []}} if there are none.

{transcript}"""


def propose(rule: MemoryRule, generation: Generation) -> Proposal:
    """Raises a `ServiceError` that says why the handler has nothing to offer."""
    check_owner(rule.store, Owner(generation.tenant, generation.end_user))
    transcript = write_transcript(generation.input_text, generation.output_text)
    if rule.agent:
        return Proposal(read_candidates(_ask_agent(rule.agent, generation, transcript)))
    if rule.tool:
        return Proposal(read_candidates(_call_tool(rule, rule.tool, generation, transcript)))
    return extract(rule, generation, deadline=time.monotonic() + HANDLER_SECONDS)


def is_handler_turn(generation: Generation) -> bool:
    """Also true of its continuations. No rule reads these, or rules would feed each other for ever."""
    turn: Generation | None = generation
    while turn and turn.source != SOURCE:
        turn = turn.initiator
    return turn is not None


def _ask_agent(agent: Agent, generation: Generation, transcript: str) -> str:
    request = _REQUEST.format(day=generation.occurred_at, transcript=transcript)
    turn = start_turn(
        actor=Actor.system(generation.project_id, "Memory rule"),
        agent=agent,
        messages=[{"role": "user", "content": request}],
        end_user=generation.end_user,
        tenant=generation.tenant,
        source=SOURCE,
        initiator=generation,
        offers_builtin_tools=False,
    )
    if Generation.objects.filter(pk=generation.pk).exclude(erased_at=None).exists():
        # The erasure came too early to see this copy of the transcript.
        delete_turns(project_id=turn.project_id, generation_ids=[turn.id])
        raise HandlerError("The end user of this turn has been erased.")
    if run_turn(turn, timeout_seconds=HANDLER_SECONDS).is_open:
        message = f"{agent.name} called a client tool, which nobody can answer for a memory rule."
        pipeline.fail_turn(turn, message)
        raise HandlerError(message)
    return turn.generation.output_text


def _call_tool(rule: MemoryRule, tool: Tool, generation: Generation, transcript: str) -> Any:
    reserved = {
        "event": rule.on,
        "rule_id": rule.id,
        "agent_id": generation.agent_id,
        "generation_id": generation.id,
        "conversation_id": generation.conversation_id,
        "transcript": transcript,
    }
    if rule.action and tool.type == Tool.Type.HTTP:
        reserved["action"] = rule.action  # HTTP has no operations of its own, so the service is told which
    arguments: dict[str, Any] = {}
    for layer in (rule.preset_parameters, tool.preset_parameters, reserved):  # a later one wins
        arguments.update(layer or {})
    action = resolve_action(tool, rule.action)  # before the gate, as rules know an operation by its own name
    _pass_gate(Turn(generation), offered_name(tool, action), arguments, tool.parameters)
    tool = copy(tool)
    tool.preset_parameters = None  # merged above, where they cannot replace the turn's own fields
    return run_tool(tool, arguments, action=action, timeout_seconds=HANDLER_SECONDS)


def _pass_gate(turn: Turn, name: str, arguments: dict[str, Any], schema: dict[str, Any] | None) -> None:
    """Only the ruling is asked for: the call is not the agent's, so it files no approval and no verdict."""
    ruling = strictest(ask_stages(turn, Call(name, arguments, history=turn.made_calls, schema=schema)))
    if ruling.decision != Decision.ALLOW:
        stopped = "blocks" if ruling.decision == Decision.BLOCK else "requires approval for"
        raise HandlerError(f"A rule {stopped} the call to {name}. {ruling.reason}".strip())
