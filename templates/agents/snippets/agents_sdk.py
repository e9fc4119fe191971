import os
import sys

from agents import (
    Agent,
    ModelSettings,
    OpenAIChatCompletionsModel,
    Runner,
    function_tool,
    set_tracing_disabled,
)
from openai import AsyncOpenAI

set_tracing_disabled(True)  # Naturali keeps the trace
client = AsyncOpenAI(
    base_url=os.environ["NATURALI_GATEWAY_URL"],
    api_key=os.environ["NATURALI_TOKEN"],
    default_headers={"Naturali-Conversation": "ticket-4711"},
)


@function_tool
def lookup_order(order_id: str) -> str:
    """Look up an order and its status."""
    return "delivered"


@function_tool
def issue_refund(order_id: str, amount: float) -> str:
    """Refund an order."""
    return "refunded"


model = OpenAIChatCompletionsModel(os.environ["MODEL"], client)
agent = Agent(
    "Support",
    instructions="You help the customers of a shop.",
    model=model,
    model_settings=ModelSettings(extra_body={"user": "ana"}),  # whose memories these are
    tools=[lookup_order, issue_refund],
)

history = []
for line in sys.stdin:
    result = Runner.run_sync(agent, [*history, {"role": "user", "content": line.strip()}])
    history = result.to_input_list()
    print(result.final_output, flush=True)
