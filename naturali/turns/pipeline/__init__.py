"""Begin, gate each call, take each result, check the reply, complete. Every door is an adapter over these."""

from naturali.turns.pipeline.again import complete_again
from naturali.turns.pipeline.begin import (
    TurnRequest,
    begin_turn,
    builtin_definitions,
    keep_answering,
    prepare_turn,
)
from naturali.turns.pipeline.finish import (
    complete_turn,
    fail_reported_turn,
    fail_turn,
    pause_turn,
    require_client,
    require_open,
    resume_turn,
    running,
)
from naturali.turns.pipeline.gate import gate_again, gate_call, model_result, recheck_call
from naturali.turns.pipeline.naming import name_end_user
from naturali.turns.pipeline.replies import (
    check_remark,
    check_reply,
    first_allowed,
    guarded_beyond,
    may_stop_calls,
    may_stop_replies,
)
from naturali.turns.pipeline.reported import take_provider_calls
from naturali.turns.pipeline.results import (
    record_release,
    record_result,
    report_result,
    save_result,
    take_result,
    withdraw_release,
)

__all__ = [
    "TurnRequest",
    "begin_turn",
    "builtin_definitions",
    "check_remark",
    "check_reply",
    "complete_again",
    "complete_turn",
    "fail_reported_turn",
    "fail_turn",
    "first_allowed",
    "gate_again",
    "gate_call",
    "guarded_beyond",
    "keep_answering",
    "may_stop_calls",
    "may_stop_replies",
    "model_result",
    "name_end_user",
    "pause_turn",
    "prepare_turn",
    "recheck_call",
    "record_release",
    "record_result",
    "report_result",
    "require_client",
    "require_open",
    "resume_turn",
    "running",
    "save_result",
    "take_provider_calls",
    "take_result",
    "withdraw_release",
]
