"""Stands in for the tutorial's agent: it looks a booking up, and asks whether it may release the deposit."""

import argparse
import os

import httpx2

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("booking_id")
parser.add_argument("deposit", type=int)
parser.add_argument("--damaged", action="store_true", help="the booking has a damage report")
options = parser.parse_args()

server = os.environ.get("NATURALI_BASE_URL", "http://127.0.0.1:8000")
naturali = httpx2.Client(
    base_url=f"{server}/v1/projects/{os.environ['NATURALI_PROJECT']}/",
    headers={"Authorization": f"Bearer {os.environ['NATURALI_TOKEN']}"},
    timeout=60,
)


def post(path: str, **body: object) -> dict:
    return naturali.post(path, json=body).raise_for_status().json()


[agent] = naturali.get("agents").raise_for_status().json()["data"]
message = {"role": "user", "content": f"When do I get my deposit for {options.booking_id} back?"}
turn = "turns/" + post("turns", agent_id=agent["id"], end_user="kim", messages=[message])["id"]

which = {"booking_id": options.booking_id}
booking = which | {"status": "returned", "deposit": options.deposit, "damage_reported": options.damaged}
post(f"{turn}/tool-calls", id="1", name="get_booking", arguments=which)
post(f"{turn}/tool-results", tool_call_id="1", output=booking)

answer = post(
    f"{turn}/tool-calls", id="2", name="release_deposit", arguments=which | {"amount": options.deposit}
)
reply = "A colleague has to look at this."
if answer["decision"] == "allow":
    post(f"{turn}/tool-results", tool_call_id="2", output={"released": options.deposit})
    reply = "I have released your deposit."
post(f"{turn}/complete", messages=[{"role": "assistant", "content": reply}])
print(answer["decision"], answer["reason"] or "")
