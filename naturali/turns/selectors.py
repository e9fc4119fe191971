from django.db.models import QuerySet

from naturali.agents.models import Agent
from naturali.core import sql
from naturali.core.access import access, describe_missing, visible
from naturali.core.actor import Actor, Can
from naturali.core.errors import NotFound
from naturali.turns.models import Generation
from naturali.turns.turn import Turn


def list_generations(actor: Actor) -> QuerySet[Generation]:
    return visible(Generation, actor).order_by("-occurred_at")


def access_generation(actor: Actor, generation_id: str, need: Can = Can.READ_OUTCOME) -> Generation:
    return access(Generation, actor, generation_id, need)


def access_turn(actor: Actor, generation_id: str, need: Can = Can.RUN) -> Turn:
    actor.require(need)
    statement = f"""
        SELECT {sql.columns(Generation, "turn")}, {sql.columns(Agent, "agent")}
        FROM turns_generation AS turn LEFT JOIN agents_agent AS agent ON agent.id = turn.agent_id
        WHERE turn.project_id = %s AND turn.id = %s
    """
    values = sql.joined(statement, [actor.project_id, generation_id])
    generation = sql.take(Generation, values)
    if generation is None or not actor.acts_for(generation.agent_id):
        raise NotFound(describe_missing(actor, "turn", generation_id))
    generation.agent = sql.take(Agent, values)
    return Turn(generation)


def access_trace(actor: Actor, trace_id: str) -> Generation:
    generation = visible(Generation, actor).filter(trace_id=trace_id).first()
    if generation is None:
        raise NotFound(f"This project has no trace with the id {trace_id[:64]}.")
    return generation
