import logging

from naturali.plugin import Context, Plugin, Request, Rule, RuleEvent, SetupContext

POLICY = "Never answer a refund request without the order id."

plugin = Plugin(
    {
        "id": "acme-support",
        "apiVersion": 10,
        "permissions": ["memory:write", "memory:read", "events:subscribe"],
    }
)


@plugin.route("POST", "teach")
def teach(ctx: Context, request: Request) -> Rule:
    agent = request.json().get("agent", "support.bot")
    return ctx.memory.rules.add(scope="agent", agent=agent, text=POLICY, kind="decision")


@plugin.callback("teach-all", label="Teach every agent the refund policy")
def teach_all(ctx: Context) -> str:
    if any(rule.mine and rule.active for rule in ctx.memory.rules.list(project=ctx.project.name)):
        return "Every agent already has this rule."
    ctx.memory.rules.add(scope="project", project=ctx.project.name, text=POLICY, kind="decision")
    return "Every agent now asks for the order id."


@plugin.setup
def setup(ctx: SetupContext) -> None:
    ctx.events.on("memory_rule_removed", notice_removal)


def notice_removal(ctx: Context, event: RuleEvent) -> None:
    if event.origin == "user":
        logging.getLogger(__name__).warning("Somebody removed our rule: %s", event.rule.text)
