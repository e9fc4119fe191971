"""One request's answer: text, or calls that may run."""

from collections.abc import Generator
from dataclasses import replace

from naturali.agents.chat import Events, Line
from naturali.agents.dialects.base import Answer
from naturali.doors.gateway.answers import last_reply_of, repeated_answer
from naturali.doors.gateway.loop import AnsweredBefore, Client, GatewayLoop
from naturali.doors.gateway.tools import refuse_ungated_tools
from naturali.turns import pipeline
from naturali.turns.turn import Turn
from naturali.turns.upstream.log import Log


def exchange(turn: Turn, log: Log, line: Line, client: Client) -> Generator[Events, None, Answer]:
    """Yields the provider's events, if streaming. Returns what the client may see."""
    if turn.is_repeat:
        return repeated_answer(turn, log)
    with pipeline.running(turn, retryable=bool(turn.attempts)):
        refuse_ungated_tools(turn, log.dialect, log.asked)
        loop = GatewayLoop(turn, log, line, client)
        try:
            yield from loop.run()
        except AnsweredBefore as answered:
            pipeline.fail_turn(turn, str(answered), finish_reason="aborted")
            return replace(repeated_answer(answered.earlier_try, log), last_reply=last_reply_of(loop.replies))
        except BaseException:
            loop.save_unanswered()
            raise
    yield from loop.release()
    return loop.answer
