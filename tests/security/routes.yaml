# Who may use each route: `METHODS: who`, or `METHODS: [who, a valid body]`. A bare `who` is for GET and POST.
# A role stands for itself and those above it. `anyone` is every role.
# `runner` is an agent key or a member, and `canceller` an agent key or a reviewer.
# `$name` is an id from tests/support/world.py. Each is also tried with the id of another project.
api:
  "": {GET: anyone, PATCH: [admin, {default_ai_provider_id: $provider}], DELETE: owner}
  /members: {GET: viewer, POST: [admin, {email: new@example.com, role: viewer}]}
  /members/$member: {GET: viewer, PATCH: [admin, {role: member}], DELETE: admin}
  /api-keys: {GET: admin, POST: [admin, {name: New, role: agent, agent_ids: [$agent]}]}
  /api-keys/$key: {DELETE: admin}
  /secrets: {GET: admin, POST: [admin, {name: New, value: v}]}
  /secrets/$secret: {GET PATCH DELETE: admin}
  /ai-providers:
    GET: viewer
    POST: [admin, {name: New, provider: custom, base_url: $url, default_model: m, secret_id: $secret}]
  /ai-providers/$provider: {GET: viewer, PATCH: [admin, {secret_id: $secret}], DELETE: admin}
  /slack-channels: {GET: admin, POST: [admin, {url: $url}]}
  /slack-channels/$slack: {GET PATCH DELETE: admin}
  /slack-channels/$slack/test: {POST: admin}
  /webhooks: {GET: admin, POST: [admin, {url: $url}]}
  /webhooks/$webhook: {GET PATCH DELETE: admin}
  /plugins: {GET: admin}
  /plugins/acme: {PATCH: [admin, {enabled: false}]}
  /plugins/acme/routes/ping: {GET: anyone}
  /end-users/erase: {POST: [admin, {end_user: ana}]}

  /agents:
    GET: viewer
    POST:
      - member
      - &agent
        ai_provider_id: $provider
        tool_bindings: [{tool_id: $tool}]
        knowledge_config: {memory_store_ids: [$store]}
  /agents/$agent:
    GET: viewer
    PATCH: [member, *agent]
    PUT: [member, {knowledge_config: {write_memory_store_id: $store}}]
    DELETE: member
  /tools: {GET: viewer, POST: [member, {name: new, type: client}]}
  /tools/$tool: {GET: viewer, PATCH DELETE: member}
  /tools/$tool/call: {POST: admin}
  /conversations: {GET: viewer, POST: runner}
  /conversations/$conversation: {GET: anyone, PATCH: runner, DELETE: member}
  /conversations/$conversation/messages: {GET: anyone, POST: [runner, {role: user, message: Hi}]}
  /conversations/$conversation/generate: {POST: [runner, {agent_id: $agent}]}
  /conversations/import:
    POST: [member, {agent_id: $agent, conversations: [{id: c1, messages: &hello [{role: user, content: Hi}]}]}]

  /agents/$agent/generate: {POST: [runner, {messages: *hello}]}
  /agents/$agent/generate/$turn/tool-outputs: {POST: [runner, {tool_outputs: [&output {tool_call_id: "1", output: ok}]}]}
  /agents/$agent/openai/chat/completions: {POST: [runner, {messages: *hello}]}
  /agents/$agent/openai/models: {GET: runner}
  /agents/$agent/openai/embeddings: {POST: [runner, {input: Hello}]}
  /agents/$agent/openai/responses: {POST: [runner, {input: Hello}]}
  /agents/$agent/openai/conversations: {POST: [runner, {}]}
  /agents/$agent/openai/conversations/conv_1: {DELETE: runner}
  /agents/$agent/openai/conversations/conv_1/items: {GET: runner, POST: [runner, {items: *hello}]}
  /agents/$agent/anthropic/v1/messages: {POST: [runner, {messages: *hello}]}
  /agents/$agent/anthropic/v1/messages/count_tokens: {POST: [runner, {messages: *hello}]}
  /agents/$agent/otel/v1/traces: {POST: [runner, {resourceSpans: []}]}
  /turns: {POST: [runner, {agent_id: $agent, messages: *hello}]}
  /turns/$open_turn: {GET: runner}
  /turns/$open_turn/tool-calls: {POST: [runner, {id: "2", name: find, arguments: {}}]}
  /turns/$open_turn/tool-results: {POST: [runner, *output]}
  /turns/$open_turn/tool-pauses: {POST: [runner, {tool_call_id: "1"}]}
  /turns/$open_turn/fail: {POST: [runner, {error: The model is down.}]}
  /turns/$open_turn/reply: {POST: [runner, {content: Hello}]}
  /turns/$open_turn/complete: {POST: [runner, {messages: []}]}
  /generations: {GET: viewer}
  /generations/$turn: {GET: anyone}
  /generations/$turn/transcript: {GET: anyone}
  /generations/$turn/undo-memories: {POST: member}
  /traces: {GET: viewer}
  /traces/$trace: {GET: viewer}
  /traces/$trace/flags: {POST: [reviewer, {step: $call_step, reason: Too much}]}

  /memory-stores: {GET: viewer, POST: [member, {name: New}]}
  /memory-stores/$store: {GET: viewer, PATCH PUT DELETE: member}
  /memory-stores/$store/assertions: {GET: viewer}
  /memory-stores/$store/export: {GET: viewer}
  /memory-stores/$store/import: {POST: [member, {content: '{"content": "Has a cat"}'}]}
  /memories: {POST: [member, {memory_store_id: $store, content: Likes coffee, supersedes: $memory}]}
  /memories?memory_store_id=$store: {GET: viewer}
  /memories/$memory: {GET: viewer, PATCH PUT: [member, {content: Likes coffee}], DELETE: member}
  /memories/$memory/retract: {POST: member}
  /memories/$memory/assertions: {GET: viewer}
  /memory-conflicts?memory_store_id=$store: {GET: viewer}
  /memory-conflicts/$conflict: {GET: viewer}
  /memory-conflicts/$conflict/resolve: {POST: [member, {keep: both}]}
  /memory-conflicts/$conflict/reopen: {POST: member}
  /knowledge/search: {POST: [viewer, {query: tea, memory_store_ids: [$store]}]}
  /memory-rules:
    GET: viewer
    POST: [member, {memory_store_id: $store, "on": agents.generation.completed, tool_id: $tool, source_agent_ids: [$agent]}]
  /memory-rules/$memory_rule: {GET: viewer, PATCH: [member, {tool_id: null, ai_provider_id: $provider}], DELETE: member}
  /memory-rules/$memory_rule?: {PATCH: [member, {tool_id: null, agent_id: $agent}]}
  /memory-rules/$memory_rule/runs: {GET: viewer}
  /memory-rules/$memory_rule/retry: {POST: [member, {generation_id: $turn}]}
  /memory-rules/$memory_rule/dry-run: {POST: [member, {generation_id: $turn}]}
  /memory-rules/$memory_rule/undo: {POST: member}

  /spaces: {GET: viewer, POST: [member, {name: New, scope: {agent_id: $agent}}]}
  /spaces/$space: {GET: viewer, PATCH: [member, {scope: {agent_id: $agent}}], DELETE: member}
  /lists: {GET: viewer, POST: [member, {title: New, names: [Acme]}]}
  /lists/$list: {GET: viewer, PATCH: [member, {names: [Acme]}], DELETE: member}
  /lists/$list/restore: {POST: [member, {version: 1}]}
  /lists/$list/revisions: {GET: viewer}
  /pages: {GET: viewer, POST: [member, &page {space_id: $space, body: New}]}
  /pages/$page: {GET: viewer, PATCH: [member, *page], DELETE: member}
  /pages/$page/supersede: {POST: [member, *page]}
  /pages/$page/restore: {POST: [member, {version: 1}]}
  /pages/$page/revisions: {GET: viewer}
  /rules:
    GET: viewer
    POST:
      - member
      - &rule
        trigger: {type: keyword, phrases: [tax]}
        action: Be exact.
        space_id: $space
        scope: {agent_id: $agent}
        conflicts_with: [$rule]
  /rules/$meaning_rule: {GET: viewer, PATCH: [member, *rule], DELETE: member}
  /rules/$meaning_rule/supersede: {POST: [member, *rule]}
  /rules/$rule/restore: {POST: [member, {version: 1}]}
  /rules/$rule/revisions: {GET: viewer}
  /rules/$rule/stats: {GET: viewer}
  /rules/$meaning_rule/questions: {GET: viewer}
  /rules/$meaning_rule/answers: {GET: viewer, POST: [reviewer, {generation_id: $turn, applies: true}]}
  /rules/match: {POST: [viewer, {message: Hi, agent_id: $agent}]}
  /rules/backtest: {POST: [viewer, {rule_id: $rule, agent_id: $agent}]}
  /rules/suggestions?agent_id=$agent: {GET: viewer}
  /rules/parse: {POST: [viewer, {text: Always be brief.}]}
  /rules/import: {POST: [member, {content: "- Always be brief.", space_id: $space}]}
  /rules/apply: {POST: [member, {content: "rules: [Always be brief.]"}]}
  /rules/export: {GET: viewer}
  /signals: {GET: viewer}
  /signals/$signal: {GET: viewer, PATCH: [member, {status: dismissed}]}

  /approvals: {GET: viewer}
  /approvals/figures: {GET: viewer}
  /approvals/recurrences: {GET: viewer}
  /approvals/$pending: {GET: anyone}
  /approvals/$pending/approve: {POST: reviewer}
  /approvals/$pending/reject: {POST: [reviewer, {reason: Too much}]}
  /approvals/$approved/cancel: {POST: [canceller, {reason: Found it}]}
  /approvals/$pending/notes: {POST: [reviewer, {text: I called them}]}
  /approvals/$approved/release: {POST: runner}
  /approvals/$approved/result: {POST: [runner, {output: ok}]}
  /approvals/$rejected/rule-draft: {GET: viewer}
  /approvals/$rejected/save-as-rule: {POST: [reviewer, {space_id: $space, compatible_with: [$rule]}]}
  /approvals/$rejected/undo-save: {POST: reviewer}
  /flags/$flag: {GET: viewer}
  /flags/$flag/rule-draft: {GET: viewer}
  /flags/$flag/save-as-rule: {POST: reviewer}
  /flags/$flag/undo-save: {POST: reviewer}

pages:
  /: viewer
  /counts: viewer
  /refresh-signals: {POST: reviewer}
  /search?q=x-y: viewer
  /tour: viewer

  /approvals: viewer
  /approvals?agent=$agent&open=$pending: {GET: viewer}
  /approvals?show=all: {GET: viewer}
  /approvals/poll?open=$pending: viewer
  /approvals/reject: {POST: [reviewer, {ids: $pending, reason: Too much}]}
  /approvals/follow-up: viewer
  /approvals/follow-up/$doubtful_call: {POST: reviewer}
  /approvals/recurring: viewer
  /approvals/history: viewer
  /approvals/propose: {GET: reviewer, POST: [reviewer, {rule_id: $meaning_rule, text: Always be kind.}]}
  /approvals/synthesize: {POST: member}
  /approvals/$pending: viewer
  /approvals/$pending?mode=edit: {GET: viewer}
  /approvals/$pending?mode=reject: {GET: viewer}
  /approvals/$rejected: {GET: viewer}
  /approvals/$pending/approve: {POST: reviewer}
  /approvals/$pending/edit: {POST: reviewer}
  /approvals/$pending/reject: {POST: [reviewer, {reason: Too much}]}
  /approvals/$pending/note: {POST: [reviewer, {note: I called them}]}
  /approvals/$pending/watch: {POST: reviewer}
  /approvals/$approved/outcome: {POST: reviewer}
  /approvals/$approved/cancel: {GET: reviewer, POST: [reviewer, {reason: Found it}]}
  /approvals/$rejected/backtest: viewer
  /approvals/$rejected/readings: reviewer
  /approvals/$flag/readings: reviewer
  /approvals/$rejected/readings/model: reviewer
  /approvals/$rejected/save-rule:
    POST:
      - reviewer
      - &reading
        reach: everyone
        reading: '{"title": "", "trigger": {"type": "tool", "tools": ["refund"]}, "action": "No.", "check": null, "mode": "block"}'
  /approvals/$flag/save-rule: {POST: [reviewer, *reading]}
  /approvals/$rejected/undo-save: {POST: reviewer}
  /approvals/$flag/rule: reviewer
  /approvals/$rejected/rule: reviewer
  /approvals/$rejected/strengthen/$rule: {POST: [reviewer, *reading]}

  /rules: viewer
  /rules/new?space=$space: {GET: reviewer}
  /rules/new: {POST: [member, {text: Always be kind.}]}
  /rules/preview: {POST: [reviewer, {text: Always be kind., rule_id: $rule}]}
  /rules/preview/backtest: {POST: reviewer}
  /rules/backtest: {GET: viewer, POST: reviewer}
  /rules/suggested: {GET: viewer}
  /rules/suggested?agent=$agent&wait=1: {GET: viewer}
  /rules/suggested/add: {POST: [reviewer, {offer: $suggestion, mode: block}]}
  /rules/suggested/adjust?offer=$suggestion: reviewer
  /rules/suggested/dismiss: {POST: [reviewer, {offer: $suggestion}]}
  /rules/suggested/restore: {POST: [reviewer, {offer: $suggestion}]}
  /rules/import: {GET: member, POST: [member, {content: "- Always be kind.", space: $space}]}
  /rules/export: {GET: viewer}
  /rules/$rule: viewer
  /rules/$meaning_rule/edit: {GET: reviewer, POST: [member, {text: Always be kind.}]}
  /rules/$rule/supersede: member
  /rules/$rule/status: {POST: [member, {status: inactive}]}
  /rules/$rule/history: viewer
  /rules/$rule/delete: member
  /rules/$meaning_rule/teach: {GET: reviewer}
  /rules/$meaning_rule/teach/answer: {POST: [reviewer, {answer: skip}]}
  /rules/$meaning_rule/teach/undo: {POST: reviewer}
  /rules/$meaning_rule/teach/ask-again: {POST: reviewer}
  /rules/$meaning_rule/answers: {GET: viewer}
  /rules/$meaning_rule/answers/change: {POST: reviewer}
  /rules/$meaning_rule/answers/ask-model: {POST: member}
  /wiki: viewer
  /wiki/spaces/new: {GET: member, POST: [member, {name: New, type: wiki, agent_id: $agent}]}
  /wiki/spaces/$space: viewer
  /wiki/spaces/$space/edit: member
  /wiki/spaces/$space/delete: member
  /wiki/spaces/$space/pages/new: member
  /wiki/lists: viewer
  /wiki/lists/new: {GET: member, POST: [member, {title: New, text: Acme}]}
  /wiki/lists/$list: viewer
  /wiki/lists/$list/edit: {GET: member, POST: [member, {title: New, text: Acme}]}
  /wiki/lists/$list/delete: member
  /rules/$rule/take-check: {POST: member}
  /rules/$rule/names: {POST: [member, {title: New, text: Acme}]}
  /wiki/pages/preview: {POST: [member, {body: $text}]}
  /wiki/pages/$page: viewer
  /wiki/pages/$page/edit: {GET: member, POST: [member, {title: New, type: note, space_id: $space}]}
  /wiki/pages/$page/supersede: member
  /wiki/pages/$page/delete: member
  /wiki/pages/$page/history: viewer
  /wiki/pages/$page/history/1/restore: {POST: member}
  /signals: viewer
  /signals/$signal: viewer
  /signals/$signal/status: {POST: [member, {status: dismissed}]}

  /traces: viewer
  /traces?agent=$agent&rule=$rule: {GET: viewer}
  /traces/$trace: viewer
  /traces/$trace/panel: viewer
  /traces/$trace/steps/0/messages: viewer
  /traces/$trace/why?rule=$rule: viewer
  /traces/$trace/teach: {POST: [reviewer, {rule_id: $meaning_rule, should_fire: "yes"}]}
  /traces/$trace/replay: reviewer
  /traces/$trace?step=$call_step: {GET: viewer}
  /traces/$trace?step=reply: {GET: viewer}
  /traces/$trace/correct: {POST: [reviewer, {reason: Too rude}]}
  /traces/$trace/flag: {POST: [reviewer, {step: $call_step, reason: Too much}]}
  /firings/$firing/verdict: {POST: [reviewer, {verdict: ignored}]}

  /memory: viewer
  /memory/stores/new: member
  /memory/stores/$store: viewer
  /memory/stores/$store/settings: member
  /memory/stores/$store/delete: member
  /memory/stores/$store/export: viewer
  /memory/stores/$store/import: member
  /memory/stores/$store/ledger?rule_id=$memory_rule: viewer
  /memory/stores/$store/conflicts: viewer
  /memory/stores/$store/memories/new: member
  /memory/stores/$store/rules: viewer
  /memory/stores/$store/rules/new:
    GET: member
    POST: [member, {sources: some, source_agents: $agent, handler: tool, tool: $tool, "on": agents.generation.completed}]
  /memory/memories/$memory: viewer
  /memory/memories/$memory/edit: member
  /memory/memories/$memory/retract: {POST: member}
  /memory/memories/$memory/delete: member
  /memory/rules/$memory_rule: viewer
  /memory/rules/$memory_rule/edit: member
  /memory/rules/$memory_rule/switch: {POST: member}
  /memory/rules/$memory_rule/retry: {POST: [member, {generation: $turn}]}
  /memory/rules/$memory_rule/undo: member
  /memory/rules/$memory_rule/delete: member
  /memory/turns/$turn/undo: member
  /memory/conflicts: viewer
  /memory/conflicts/$conflict/resolve: {POST: [member, {keep: both}]}
  /memory/conflicts/$conflict/reopen: {POST: member}

  /agents: viewer
  /agents/new:
    GET: member
    POST:
      - member
      - {name: New, max_steps: 5, limit: 5, rule_writing: "off", ai_provider_id: $provider, tool_ids: $tool, memory_store_ids: $store}
  /agents/$agent?connect=langchain: viewer
  /agents/$agent/arrival?door=hosted: {GET: viewer}
  /agents/$agent/provider: {POST: [member, {provider: $provider}]}
  /agents/$agent/files/rules.md: viewer
  /agents/$agent/edit: member
  /agents/$agent/delete: member
  /tools: viewer
  /tools/new: member
  /tools/always-ask: {POST: [member, {tool: refund, enabled: "on"}]}
  /tools/$tool: {GET: viewer, POST: admin}
  /tools/$tool/edit: member
  /tools/$mcp_tool/operations: member
  /tools/$tool/delete: member
  /conversations: viewer
  /conversations/$conversation: viewer
  /conversations/$conversation/status: {POST: [member, {status: closed}]}
  /conversations/$conversation/delete: member
  /playground?agent=$agent&conversation=$conversation: {GET: member, POST: [member, {message: Hi}]}
  /playground/turns/$turn/outputs: {POST: member}
  /transcripts/import: member
  /transcripts/import/$upload: member
  /transcripts/import/$upload/confirm: {POST: member}
  /transcripts/import/$upload/cancel: {POST: member}

  /settings: {GET: viewer, POST: [admin, {name: New, judge_sample_rate: 5, default_ai_provider_id: $provider}]}
  /settings/delete: owner
  /settings/people: {GET: viewer, POST: [admin, {email: new@example.com, role: viewer}]}
  /settings/people/$member: admin
  /settings/people/$member/demote: admin
  /settings/people/$member/remove: admin
  /settings/invitations/$invitation/revoke: {POST: admin}
  /settings/keys: admin
  /settings/keys/$key/delete: {POST: admin}
  /settings/secrets: admin
  /settings/secrets/new: admin
  /settings/secrets/$secret: admin
  /settings/secrets/$secret/delete: admin
  /settings/providers: admin
  /settings/providers/new:
    GET: admin
    POST: [admin, {name: New, provider: custom, base_url: $url, default_model: m, secret_id: $secret}]
  /settings/providers/$provider: admin
  /settings/providers/$provider/test: {POST: admin}
  /settings/providers/$provider/delete: admin
  /settings/audit: admin
  /settings/slack: admin
  /settings/slack/new: admin
  /settings/slack/$slack: admin
  /settings/slack/$slack/test: {POST: admin}
  /settings/slack/$slack/delete: admin
  /settings/webhooks: admin
  /settings/webhooks/new: admin
  /settings/webhooks/$webhook: admin
  /settings/webhooks/$webhook/test: {POST: admin}
  /settings/webhooks/$webhook/delete: admin
  /settings/erase: admin
  /settings/plugins: viewer
  /settings/plugins/acme/enable: {POST: admin}
  /settings/plugins/acme/disable: {POST: admin}
  /settings/plugins/acme/failures/clear: {POST: admin}
  /settings/plugins/acme/callbacks/ping: {POST: viewer}

# Outside any project. `user` is anyone signed in or with a key.
others:
  /: user
  /projects: user
  /projects/new: user
  /account: user
  /account/password: user
  /account/keys: user
  /account/keys/$key/delete: {POST: user}
  /v1/projects: user
  /sign-in: public
  /sign-in/unknown: public
  /invitations/unknown: public
  /stop-emails/unknown: public
  /sign-out: {POST: public}
  /sso/start: {GET: public} # these three with a provider: tests/projects/sso/
  /sso/callback: {GET: public}
  /sso/confirm: public
  /reference: {GET: public}
  /v1/openapi.json: {GET: public}
  /v1/projects/$project/plugins/acme/webhooks/ping: {POST: public}
  /v1/unknown: public
  /demo/facts: {POST: public}
  /healthz: {GET: public}
  /metrics: {GET: public} # has a token of its own: tests/monitoring/test_metrics.py
