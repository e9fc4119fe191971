import json
import os
import sys

from openai import OpenAI

client = OpenAI(base_url=os.environ["NATURALI_GATEWAY_URL"], api_key=os.environ["NATURALI_TOKEN"])

# Your own tools, as you already have them.
RUN = {"lookup_order": lambda order_id: "delivered", "issue_refund": lambda order_id, amount: "refunded"}
ORDER = {"order_id": {"type": "string"}}
ARGUMENTS = {"lookup_order": ORDER, "issue_refund": ORDER | {"amount": {"type": "number"}}}
TOOLS = [
    {"type": "function", "function": {"name": name, "parameters": {"type": "object", "properties": fields}}}
    for name, fields in ARGUMENTS.items()
]

messages = [{"role": "system", "content": "You help the customers of a shop."}]
for line in sys.stdin:
    messages.append({"role": "user", "content": line.strip()})
    while True:
        reply = client.chat.completions.create(
            model=os.environ["MODEL"], messages=messages, tools=TOOLS, user="ana"
        )
        message = reply.choices[0].message
        messages.append(message)
        if not message.tool_calls:
            break
        for call in message.tool_calls:  # only calls that passed the rules arrive here
            result = RUN[call.function.name](**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    print(message.content, flush=True)
