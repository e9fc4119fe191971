"""A project with one row of every kind, and markup in every text that a person or an agent could write."""

import pytest

from memory.models import MemoryConflict
from naturali.doors.models import Upload
from naturali.plugin import Plugin
from naturali.plugin_host.registry import as_if_installed
from naturali.projects.models import User
from naturali.projects.services.invitations import invite
from naturali.turns.models import ToolCall
from wiki.models import Signal
from wiki.suggesting.offers import Offer

MARKUP = "\"'><x-y>"
SECRET = "s3cr3t-value"


@pytest.fixture
def world(owner, endpoint, model):
    plugin = Plugin({"id": "acme", "apiVersion": 10, "permissions": []})
    plugin.route("GET", "ping")(lambda ctx, request: "pong")
    plugin.webhook("ping")(lambda ctx, request: "pong")
    plugin.callback("ping", label=MARKUP)(lambda ctx: MARKUP)
    with as_if_installed(plugin):
        owner.api.patch("plugins/acme", {"enabled": True})
        yield populate(owner, endpoint, model)


def populate(person, endpoint, model):
    """The ids by name. Each text holds `text`, which starts with the project's name."""
    text = f"{person.project.name} {MARKUP}"
    ids = {"project": person.project.id, "text": text, "url": endpoint.url}
    endpoint.answer, model.otherwise = {"facts": []}, MARKUP

    def add(key, path, /, **fields):
        ids[key] = person.api.post(path, fields)["id"]
        return ids[key]

    _add_settings(add, ids, person, model)
    _add_memory(add, ids)
    _add_wiki(add, ids)
    _add_agent(add, ids)
    _add_turns(add, ids, person.api)
    _add_findings(ids)
    _add_suggestion(ids, person.actor)
    return ids


def _add_settings(add, ids, person, model):
    text, domain = ids["text"], f"{person.user.name.lower()}.example.com"
    person.api.patch(person.api.base, {"name": person.project.name + MARKUP})
    add("member", "members", email=f"colleague@{domain}", role="viewer")
    User.objects.filter(pk=ids["member"]).update(name=text)
    ids["invitation"] = invite(actor=person.actor, email=f"guest@{domain}", role="viewer")[0].id
    add("key", "api-keys", name=text, role="agent")
    add("secret", "secrets", name=text, value=SECRET)
    provider = {"provider": "custom", "default_model": text, "base_url": model.url}
    add("provider", "ai-providers", name=text, secret_id=ids["secret"], **provider)
    add("slack", "slack-channels", name=text, url=ids["url"])
    add("webhook", "webhooks", url=ids["url"])
    add("tool", "tools", name="find_facts", description=text, execute={"url": ids["url"]})
    add("mcp_tool", "tools", name="shop", type="mcp", mcp={"url": ids["url"]})


def _add_memory(add, ids):
    text = ids["text"]
    store = add("store", "memory-stores", name=text, description=text, tags={text: text})
    add("memory", "memories", memory_store_id=store, content=f"Likes tea. {text}", tags={text: text})
    add("other_memory", "memories", memory_store_id=store, content=f"{text} lives in a house by the sea")
    event = "agents.generation.completed"
    add("memory_rule", "memory-rules", memory_store_id=store, on=event, tool_id=ids["tool"])


def _add_wiki(add, ids):
    text = ids["text"]
    add("page", "pages", space_id=add("space", "spaces", name=text), title=text, body=text)
    add("list", "lists", title=text, names=[text])
    trigger = {"type": "tool", "tools": ["refund"], "when": "args.amount > 200"}
    add("rule", "rules", trigger=trigger, action=text, mode="approve")
    add("meaning_rule", "rules", trigger={"type": "semantic", "text": text}, action=f"Be brief. {text}")


def _add_agent(add, ids):
    text = ids["text"]
    fields = {
        "tool_bindings": [{"tool_id": ids["tool"]}],
        "knowledge_config": {"memory_store_ids": [ids["store"]]},
    }
    add("agent", "agents", name=text, instructions=text, role=text, ai_provider_id=ids["provider"], **fields)
    add("conversation", "conversations", name=text, end_user=text, tenant=text)


def _add_turns(add, ids, api):
    text = ids["text"]
    begin = {"agent_id": ids["agent"], "messages": [{"role": "user", "content": text}]}
    turn = add("turn", "turns", conversation_id=ids["conversation"], **begin)
    for amount, name in enumerate(["pending", "rejected", "rejected", "approved"], 240):
        arguments = {"amount": 300 if name == "rejected" else amount, text: text}
        call = {"id": str(amount), "name": "refund", "arguments": arguments, "assistant_text": text}
        held = api.post(f"turns/{turn}/tool-calls", call)
        ids[name], ids["firing"] = held["approval_id"], held["firings"][0]["id"]
        if name == "rejected" and api.get(f"approvals/{ids[name]}")["status"] == "pending":
            api.post(f"approvals/{ids[name]}/reject", {"reason": f"Never refund more than $100. {text}"})
    api.post(f"approvals/{ids['approved']}/approve", {"reason": text})
    reply = {"messages": [{"role": "assistant", "content": text}]}
    ids["trace"] = api.post(f"turns/{turn}/complete", reply)["trace_id"]
    steps = api.get(f"traces/{ids['trace']}")["steps"]
    ids["call_step"] = next(str(step["index"]) for step in steps if step["kind"] == "turns.call")
    add("flag", f"traces/{ids['trace']}/flags", step=ids["call_step"], reason=f"Never over $100. {text}")
    api.post(f"conversations/{ids['conversation']}/messages", {"role": "user", "message": text})
    api.post(
        f"turns/{add('open_turn', 'turns', **begin)}/tool-calls", {"id": "1", "name": "find", "arguments": {}}
    )


def _add_suggestion(ids, actor):
    text, trigger = ids["text"], {"type": "tool", "tools": ["find"]}
    rule = {"title": text, "trigger": trigger, "action": text, "scope": {"agent_id": ids["agent"]}}
    ids["suggestion"] = Offer(ids["agent"], "key", rule, text).seal(actor)


def _add_findings(ids):
    """Rows that only jobs write."""
    own, text = {"project_id": ids["project"]}, ids["text"]
    pair = {"older_id": ids["memory"], "newer_id": ids["other_memory"]}
    ids["conflict"] = MemoryConflict.objects.create(store_id=ids["store"], reason=text, **pair, **own).id
    about = {"key": ids["rule"], "rule_ids": [ids["rule"]], "trace_ids": [ids["trace"]]}
    ids["signal"] = Signal.objects.create(kind=Signal.Kind.NEVER_FIRES, summary=text, **about, **own).id
    doubtful = ToolCall.objects.filter(generation_id=ids["open_turn"])
    doubtful.update(outcome="unknown", is_limited=True, arguments={text: text})
    ids["doubtful_call"] = str(doubtful.get().pk)
    problems = [{"line": 1, "problem": text}]
    ids["upload"] = Upload.objects.create(
        agent_id=ids["agent"], filename=text, total=0, problems=problems, **own
    ).id
