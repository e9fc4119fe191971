"""What a car hire firm stores beside the demo, through the API of the release that it runs."""

from types import SimpleNamespace

from tests.support.http import call, calls

SECRET = "fleet-key/8+Zq"
CONSENT = "Confirm with the customer before cancelling."
ONCE = "Waive a fee only once per booking."
ANONYMOUS_FACT = "Lives at 9 Heron Quay."
TOOLS = {"cancel_booking": {}, "waive_fee": {}, "release_deposit": {"amount": {"type": "number"}}}


class Desk:
    """Drives turns as a program written for that release does."""

    def __init__(self, http, agent_id=""):
        self.http, self.agent_id = http, agent_id

    def get(self, path):
        return self._read(self.http.get(path))

    def post(self, path, **body):
        return self._read(self.http.post(path, json=body))

    def create(self, path, **fields):
        return self.post(path, **fields)["id"]

    def begin(self, text, **options):
        messages = [{"role": "user", "content": text}]
        return self.post("turns", agent_id=self.agent_id, messages=messages, **options)

    def attempt(self, turn, name, **arguments):
        return self.post(f"turns/{turn['id']}/tool-calls", id=f"call_{name}", name=name, arguments=arguments)

    def complete(self, turn):
        return self.post(f"turns/{turn['id']}/complete", messages=[{"role": "assistant", "content": "Done."}])

    def _read(self, reply):
        assert reply.is_success, (reply.url, reply.text)
        return reply.json()


def play_story(http, model, fleet):
    """Returns the ids and keys that the tests go on with."""
    desk, made = Desk(http), SimpleNamespace()
    _set_up(desk, made, model, fleet)
    _write_rules(desk, made)
    _hold_calls(desk, made, model)

    turn = desk.begin("Please drop the late fee.", end_user="noor", conversation_id="late-fee")
    assert desk.attempt(turn, "waive_fee", booking_id="B-7")["decision"] == "allow"
    desk.post(f"turns/{turn['id']}/tool-results", tool_call_id="call_waive_fee", output={"waived": 30})
    desk.complete(turn)

    turn = desk.begin("I live at 9 Heron Quay.", conversation_id="no-name")
    assert desk.attempt(turn, "write_memory", content=ANONYMOUS_FACT)["decision"] == "handled"
    desk.complete(turn)
    facts = [{"content": "Zoë needs a child seat.", "end_user": "zoe"}, {"content": "Depots close at six."}]
    for fact in facts:
        desk.post("memories", memory_store_id=made.store, tags={"kind": "note"}, **fact)

    made.open_turn = desk.begin("One moment, please.", end_user="ivo")
    return made


def _set_up(desk, made, model, fleet):
    for name, more in TOOLS.items():
        schema = {"type": "object", "properties": {"booking_id": {"type": "string"}, **more}}
        desk.create("tools", name=name, type="client", parameters=schema)
    made.store = desk.create("memory-stores", name="Drivers")
    knowledge = {"memory_store_ids": [made.store], "write_memory_store_id": made.store}
    made.agent = desk.agent_id = desk.create("agents", name="support.bot", knowledge_config=knowledge)

    secret = desk.create("secrets", name="Fleet", value=SECRET)
    execute = {"url": f"{fleet.url}/unlock", "headers": {"X-Key": f"{{{{secret:{secret}}}}}"}}
    unlock = desk.create("tools", name="unlock_car", execute=execute)
    provider = {"provider": "custom", "default_model": "m", "base_url": model.url, "secret_id": secret}
    provider_id = desk.create("ai-providers", name="Model", **provider)
    made.hosted = desk.create(
        "agents", name="Roadside", ai_provider_id=provider_id, tool_bindings=[{"tool_id": unlock}]
    )
    made.agent_key = desk.post("api-keys", name="Kiosk", role="agent")["token"]
    made.webhook_secret = desk.post("webhooks", url=f"{fleet.url}/events")["secret"]


def _write_rules(desk, made):
    made.consent_rule = desk.create("rules", text=CONSENT, mode="block")
    made.once_rule = desk.create("rules", text=ONCE, mode="block")
    trigger = {"type": "tool", "tools": ["release_deposit", "unlock_car"]}
    desk.create("rules", trigger=trigger, action="A person decides this.", mode="approve")
    desk.create("rules", trigger={"type": "semantic", "text": "an accident"}, action="Ask if anyone is hurt.")
    desk.http.patch("plugins/acme-support", json={"enabled": True}).raise_for_status()
    made.plugin_rule = desk.create("plugins/acme-support/routes/teach")


def _hold_calls(desk, made, model):
    def hold(booking_id):
        turn = desk.begin("I would like my deposit back.", end_user=f"driver-{booking_id}")
        answer = desk.attempt(turn, "release_deposit", booking_id=booking_id, amount=400)
        desk.complete(turn)
        return answer["approval_id"]

    made.pending, made.approved, rejected = hold("B-1"), hold("B-2"), hold("B-3")
    desk.post(f"approvals/{made.approved}/approve", arguments={"booking_id": "B-2", "amount": 350})
    desk.post(f"approvals/{rejected}/reject", reason="The car is not back yet.")

    model.say(calls(call("unlock_car", {"plate": "KX-19"})), "A colleague will check.")
    messages = [{"role": "user", "content": "I am locked out."}]
    desk.post(f"agents/{made.hosted}/generate?wait=true", messages=messages, end_user="lena")
    [held] = desk.get(f"approvals?agent_id={made.hosted}")["data"]
    made.hosted_pending = held["id"]
