import asyncio
import os
import sys
from pathlib import Path

from agents import Runner, RunResult, SQLiteSession, function_tool
from naturali_client.openai_agents import NaturaliAgent

ORDERS = {"A": "delivered", "B": "lost"}


def lookup_order(order_id: str) -> str:
    """Look up an order and its status."""
    return ORDERS[order_id]


def issue_refund(order_id: str, amount: float) -> str:
    """Refund an order."""
    print(f"Refunding {amount:g} for order {order_id}")
    return "refunded"


agent = NaturaliAgent(
    "Support",
    instructions="You help the customers of a shop.",
    model=os.environ["MODEL"],
    tools=[function_tool(lookup_order), function_tool(issue_refund)],
)


def options_for(end_user: str) -> dict:
    return {"context": {"end_user": end_user}, "session": SQLiteSession(end_user, "sessions.sqlite3")}


def paused_run(end_user: str) -> Path:
    return Path(f"paused-{end_user.encode().hex()}.json")  # or a row in your database


async def on_message(end_user: str, text: str) -> str:
    return reply_of(end_user, await Runner.run(agent, text, **options_for(end_user)))


async def on_decision(end_user: str) -> str:
    """Call this from the approval.resolved webhook, in any process."""
    if not paused_run(end_user).exists():
        return ""
    result = await agent.resume(paused_run(end_user).read_text(), **options_for(end_user))
    return reply_of(end_user, result) if result else ""


def reply_of(end_user: str, result: RunResult) -> str:
    if result.interruptions:
        paused_run(end_user).write_text(result.to_state().to_string())
        return "A colleague has to approve that."
    return result.final_output


async def main() -> None:
    for line in sys.stdin:  # after a decision, enter an empty line
        print(await (on_message("ana", line.strip()) if line.strip() else on_decision("ana")), flush=True)


if __name__ == "__main__":
    asyncio.run(main())
