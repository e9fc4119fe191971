"""A marker goes into everything that a customer can say or cause. Once they are erased, it is nowhere."""

import json
import random
from datetime import timedelta

import pytest
from django.db import connection

from approvals.models import Approval
from approvals.services.answers import answer_question
from approvals.services.synthesis import synthesize
from naturali.agents.services.agents import update_agent
from naturali.core import clock
from naturali.doors.services.uploads import confirm_upload, start_upload
from naturali.jobs.outbox import enqueue, run_due
from naturali.jobs.registry import job
from naturali.turns.models import Generation
from naturali.turns.replay import replay_turn
from naturali.turns.services.deleting import delete_turns
from tests.support.canary import columns_holding, files_holding
from tests.support.http import Raw, call, calls, failure
from tests.support.spans import export, refunding
from tests.support.turns import SHOP_TOOLS
from wiki.services.backtests import start_backtest
from wiki.services.signals import review_project

pytestmark = pytest.mark.django_db(transaction=True)

MARKER = "qzxwombat"  # the search index keeps it as it is
HER = {"end_user": f"{MARKER}@example.com", "tenant": "acme"}
SAID = [{"role": "user", "content": f"I am {MARKER} and I want a refund for my parcel"}]


@job("tests.quote_a_turn", retries=0)
def quote_a_turn(generation_id):
    raise ValueError(f"Cannot read {Generation.objects.get(pk=generation_id).user_text!r}")


class Shop:
    """A project that uses every feature, with tools and a provider that quote what they are sent when they fail."""

    def __init__(self, owner, agent, hosted_agent, model, server, play):
        self.owner, self.api, self.model, self.play = owner, owner.api, model, play
        self.agent, self.hosted = agent, hosted_agent
        server.answer = self._answer
        model.otherwise = lambda body: failure(400, f"Cannot answer {json.dumps(body['messages'][1:])}")
        self.api.post("webhooks", {"url": f"{server.url}/fails"})
        self._add_memory(server.url)
        self._add_rules()
        tool = self.api.post("tools", {"name": "track_parcel", "execute": {"url": f"{server.url}/fails"}})
        self.api.patch(f"agents/{hosted_agent.id}", {"tool_bindings": [{"tool_id": tool["id"]}]})

    @staticmethod
    def _answer(request):
        if request.path == "/facts":
            return {"facts": [{"content": request.json["transcript"][:80], "tags": {"who": MARKER}}]}
        return Raw(request.body.decode(), 200 if request.path == "/nonsense" else 500)

    def _add_memory(self, url):
        stores = [{"name": "Customers"}, {"name": "Team", "share_anonymous_turns": True}]
        self.store, shared = (self.api.post("memory-stores", fields)["id"] for fields in stores)
        tools = {
            name: self.api.post("tools", {"name": name, "execute": {"url": f"{url}/{name}"}})["id"]
            for name in ("facts", "fails", "nonsense")
        }
        handlers = [{}, {"agent_id": self.hosted.id}, *({"tool_id": id} for id in tools.values())]
        rule = {"on": "agents.generation.completed", "source_agent_ids": [self.agent.id]}
        for handler in handlers:
            self.api.post("memory-rules", {"memory_store_id": self.store, **rule, **handler})
        self.api.post("memory-rules", {"memory_store_id": shared, "tool_id": tools["facts"], **rule})
        config = {"memory_store_ids": [self.store, shared], "write_memory_store_id": self.store}
        for agent in (self.agent, self.hosted):
            self.api.patch(f"agents/{agent.id}", {"knowledge_config": config})
            agent.refresh_from_db()

    def _add_rules(self):
        refunds, lookups = ({"type": "tool", "tools": [name]} for name in ("issue_refund", "lookup_order"))
        self.api.post("rules", {"trigger": refunds, "action": "Refunds need approval.", "mode": "approve"})
        once = {"type": "at_most", "count": 1, "per": ["order_id"], "within": "end_user"}
        self.api.post(
            "rules", {"trigger": lookups, "action": "Look up once.", "mode": "block", "check": once}
        )
        by_meaning = {"type": "semantic", "text": "the user wants a refund"}
        self.rule = self.api.post("rules", {"trigger": by_meaning, "action": "Be kind."})["id"]

    def hold(self, order, **who):
        turn = self.play(SAID, metadata={"who": MARKER}, **(who or HER))
        item = turn.call("issue_refund", {"order_id": f"{MARKER}-{order}", "amount": 5}).approval_id
        turn.reply(f"Wait, {MARKER}.")
        return f"approvals/{item}"


def use_the_turns_api(shop):
    history = [calls(call("find_orders", {"name": MARKER}, id="c0"))]
    history += [{"role": "tool", "tool_call_id": "c0", "content": MARKER}, *SAID]
    options = {"metadata": {MARKER: MARKER}, "events": [f"{MARKER}.opened"], "idempotency_key": MARKER}
    body = {
        "agent_id": shop.agent.id,
        "messages": history,
        "tools": SHOP_TOOLS,
        "conversation_id": f"sms:{MARKER}",
    }
    path = f"turns/{shop.api.post('turns', body | options | HER)['id']}"
    lookup = {"name": "lookup_order", "arguments": {"order_id": MARKER}, "assistant_text": MARKER}
    shop.api.post(f"{path}/tool-calls", {"id": "c1", **lookup})
    shop.api.post(f"{path}/tool-results", {"tool_call_id": "c1", "output": {"owner": MARKER}})
    assert shop.api.post(f"{path}/tool-calls", {"id": "c2", **lookup})["decision"] == "block"
    shop.api.post(f"{path}/tool-calls", {"id": "c3", "name": "ping", "arguments": f"{{{MARKER}"})
    for number, plan in enumerate(["Basic", "Pro"]):
        fact = {"content": f"The plan of {MARKER} is {plan}"}
        shop.api.post(f"{path}/tool-calls", {"id": f"m{number}", "name": "write_memory", "arguments": fact})
    shop.api.post(f"{path}/complete", {"messages": [{"role": "assistant", "content": f"Hello {MARKER}"}]})
    replay_turn(actor=shop.owner.actor, generation_id=path.removeprefix("turns/"))
    shop.play(SAID, **HER).call("lookup_order", {"order_id": "1"}, {"error": f"No order of {MARKER}"})


def use_the_hosted_agent_and_the_gateway(shop):
    generate = f"agents/{shop.hosted.id}/generate"
    shop.model.say(calls(call("track_parcel", {"name": MARKER})), f"Sorry, {MARKER}.")
    shop.api.post(f"{generate}?wait=true", {"messages": SAID, **HER})
    shop.api.post(f"{generate}?wait=true", {"messages": SAID, **HER}, expect=502)
    shop.api.post(generate, {"messages": SAID, **HER})
    gateway, headers = f"agents/{shop.hosted.id}/openai/chat/completions", {"Naturali-Tenant": HER["tenant"]}
    body = {"messages": SAID, "tools": SHOP_TOOLS, "user": HER["end_user"], "metadata": {"who": MARKER}}
    shop.model.say(calls(call("lookup_order", {"order_id": f"{MARKER}-2"})))
    shop.api.post(gateway, body, headers=headers)
    shop.api.post(gateway, body | {"messages": SAID * 2}, headers=headers, expect=400)
    conversation = shop.api.post("conversations", {"name": MARKER, **HER})["id"]
    shop.api.post(f"conversations/{conversation}/messages", {"role": "user", "message": MARKER})


def ask_for_approvals(shop):
    shop.hold("waits")
    shop.api.post(f"{shop.hold('cancelled')}/cancel", {"reason": f"{MARKER} found the parcel"})
    edited = shop.hold("edited")
    shop.api.post(f"{edited}/approve", {"arguments": {"order_id": MARKER, "amount": 4}})
    shop.api.post(f"{edited}/release", {"idempotency_key": MARKER})
    shop.api.post(f"{edited}/result", {"output": {"error": f"No card for {MARKER}"}})
    for number in range(3):
        shop.api.post(f"{shop.hold(number)}/reject", {"reason": f"Ask {MARKER} for a photo of the damage"})
    synthesize(shop.owner.project)
    assert MARKER in str(Approval.objects.get(proposal_source="synthesis").proposed_rule)


def teach_rules(shop):
    actor = shop.owner.actor
    asking = shop.play(SAID, **HER)
    asking.call("remember_rule", {"text": f"Always call me {MARKER}"})
    answer_question(actor=actor, rule_id=shop.rule, generation_id=asking.generation.pk, applies=True)
    held = shop.hold("taught")
    shop.api.post(f"{held}/reject", {"reason": "Refunds over $2 need a receipt"})
    shop.api.post(f"{held}/save-as-rule")
    taught = Approval.objects.get(pk=held.removeprefix("approvals/"))
    delete_turns(project_id=actor.project_id, generation_ids=[taught.generation_id])  # as retention does
    update_agent(actor=actor, agent_id=shop.agent.id, fields={"rule_writing": "direct"})
    shop.agent.refresh_from_db()
    shop.play(SAID, **HER).call("remember_rule", {"text": f"Always give {MARKER} free shipping"})
    assert MARKER in shop.play("Hello", end_user="ben").instructions


def speak_before_being_named(shop):
    for reference in ("kept", "deleted"):
        shop.hold(reference, conversation=reference)
        turn = shop.play(SAID, conversation=reference)
        turn.call("write_memory", {"content": f"Is called {MARKER}"})
        replay_turn(actor=shop.owner.actor, generation_id=turn.reply().id)
    run_due()
    assert MARKER in shop.play("Who wants a refund?", end_user="ben").turn.transcript.context
    shop.play("It is me", conversation="kept", **HER).reply()
    named = shop.play("It is me", conversation="deleted", **HER).reply()
    shop.api.delete(f"conversations/{named.conversation_id}")


def be_imported(shop):
    def upload(*rows):
        text = "\n".join([*map(json.dumps, rows), f'{{"messages": {MARKER}'])
        actor = shop.owner.actor
        started = start_upload(actor=actor, agent_id=shop.agent.id, filename="log", text=text, extract=True)
        confirm_upload(actor=actor, upload_id=started.id)

    log = {
        "id": f"mail:{MARKER}",
        "messages": [*SAID, {"role": "assistant", "content": MARKER}, *SAID],
        **HER,
    }
    broken = [{"role": MARKER, "content": MARKER}], [{"role": "user", "content": {MARKER: MARKER}}]
    upload(log, *(log | {"id": str(number), "messages": each} for number, each in enumerate(broken)))
    memory = {"content": f"Owns a {MARKER}", "metadata": {MARKER: 1}, "source_id": MARKER, **HER}
    shop.api.post(f"memory-stores/{shop.store}/import", {"content": json.dumps(memory)})
    run_due()
    upload(log | {"id": "waiting"})


def be_observed(shop):
    def send(trace):
        shop.api.post(f"agents/{shop.agent.id}/otel/v1/traces", export(*trace.spans))

    who = {"end_user": HER["end_user"], "session": f"web:{MARKER}", "more": {"tenant.id": HER["tenant"]}}
    send(refunding(MARKER, order=MARKER, **who))
    with clock.starting_at(clock.now() + timedelta(seconds=3)):
        run_due()
    send(refunding(f"{MARKER} has not settled yet", at=60, **who))


@pytest.fixture
def shop(owner, agent, hosted_agent, default_provider, model, endpoint, play, settings):
    settings.EMAIL_HOST, settings.EMAIL_BACKEND = "localhost", "django.core.mail.backends.locmem.EmailBackend"
    return Shop(owner, agent, hosted_agent, model, endpoint, play)


def test_the_marker_is_in_no_column_and_no_file(shop):
    use_the_turns_api(shop)
    use_the_hosted_agent_and_the_gateway(shop)
    ask_for_approvals(shop)
    speak_before_being_named(shop)
    teach_rules(shop)
    start_backtest(actor=shop.owner.actor)
    project_id = shop.owner.project.id
    enqueue("tests.quote_a_turn", Generation.objects.earliest("created_at").id, project_id=project_id)
    be_observed(shop)
    be_imported(shop)
    review_project(project_id)
    shop.hold("not yet announced")
    shop.hold("not yet announced either", conversation="last"), shop.play(conversation="last", **HER)
    holding = columns_holding(MARKER)
    assert "jobs_outboxentry.args" not in holding  # jobs take ids
    assert holding >= {
        "agents_conversation.external_id",
        "approvals_approval.resolution_reason",
        "jobs_outboxentry.error",
        "memory_memoryrulerun.error",
        "memory_passage.terms",
        "notifications_delivery.data",
        "transcripts_observedspan.end_user",
        "transcripts_uploadedrow.conversation",
        "turns_generation.error",
        "turns_generation.extraction",
        "turns_part.text",
        "wiki_firing.evidence",
        "wiki_revision.rule",
        "wiki_rulecase.arguments",
    }

    shop.api.post("end-users/erase", HER)

    assert columns_holding(MARKER) == set()
    assert files_holding(MARKER) == []
    with clock.starting_at(clock.now() + timedelta(days=1)):
        run_due()
    assert columns_holding(MARKER) == set()
    assert files_holding(MARKER) == []


@pytest.mark.parametrize("door", ["generate?wait=true", "openai/chat/completions"])
@pytest.mark.parametrize(
    "answer", [MARKER, calls(call("write_memory", {"content": MARKER})), failure(400, MARKER)]
)
def test_what_the_model_answers_after_the_erasure_is_not_kept(shop, door, answer):
    def erase_meanwhile(body):
        shop.api.post("end-users/erase", {"end_user": MARKER})
        connection.close()
        return answer

    shop.model.say(erase_meanwhile)
    who = "user" if "openai" in door else "end_user"
    shop.api.send("POST", f"agents/{shop.hosted.id}/{door}", {"messages": SAID, who: MARKER})
    assert Generation.objects.get().erased_at
    assert columns_holding(MARKER) == set()


@pytest.mark.parametrize("then", [[], [{"role": "user", "content": "Well?"}]])
def test_a_turn_that_names_them_only_with_its_results_is_theirs(shop, then):
    shop.model.say(calls(call("identify", {"name": MARKER})), MARKER)
    path = f"agents/{shop.hosted.id}/openai/chat/completions"
    body = {"messages": SAID, "tools": [{"type": "function", "function": {"name": "identify"}}]}
    asked = shop.api.post(path, body)["choices"][0]["message"]
    result = {"role": "tool", "tool_call_id": asked["tool_calls"][0]["id"], "content": MARKER}
    shop.api.post(path, body | {"messages": [*SAID, asked, result, *then], "user": MARKER})

    shop.api.post("end-users/erase", {"end_user": MARKER})
    assert columns_holding(MARKER) == set()


def test_a_deleted_project_leaves_nothing_either(shop):
    shop.hold("A")
    shop.api.delete(shop.api.base, expect=204)
    assert columns_holding(MARKER) == set()
    assert files_holding(MARKER) == []


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL's files are its own")
def test_no_page_of_a_busy_file_keeps_a_stale_copy(api, agent):
    """SQLite leaves such copies when it moves rows between pages, whatever `secure_delete` says."""
    dice = random.Random(1)
    names = [MARKER if dice.random() < 0.3 else f"user{dice.randrange(500)}" for _ in range(3000)]
    Generation.objects.bulk_create(
        Generation(
            project_id=agent.project_id,
            trace_id=str(n),
            end_user=name,
            status="completed",
            user_text=name * (n % 30),
        )
        for n, name in enumerate(names)
    )
    api.post("end-users/erase", {"end_user": MARKER})
    assert files_holding(MARKER) == []
