import { type CheckRequest, Naturali } from './client';
import { createClient } from './client/client';

declare const process: { argv: string[] };
const [baseUrl, auth, project_id, memory_store_id, agent_id] = process.argv.slice(2);
const naturali = new Naturali({ client: createClient({ baseUrl, auth }) });

const { data: created } = await naturali.memoryRules.createMemoryRule({
  path: { project_id },
  body: { memory_store_id, on: 'agents.generation.completed', source_agent_ids: [agent_id] },
});
const { data: listed } = await naturali.memoryRules.listMemoryRules({
  path: { project_id },
  query: { memory_store_id },
});
const { data: updated } = await naturali.memoryRules.updateMemoryRule({
  path: { project_id, memory_rule_id: created!.id },
  body: { enabled: false },
});

const { data: rule } = await naturali.rules.createRule({
  path: { project_id },
  body: {
    trigger: { type: 'tool', tools: ['issue_refund'] },
    action: 'Refund an order only once.',
    check: { type: 'at_most', count: 1, per: 'order_id' },
    scope: { tenant: 'acme' },
  },
});
// A reply's check narrows by its type, and can be sent back as it is.
const countedBy: string[] = rule!.check?.type === 'at_most' ? rule!.check.per : [];
await naturali.rules.updateRule({ path: { project_id, rule_id: rule!.id }, body: { check: rule!.check } });
// @ts-expect-error: this kind has no count
const refused: CheckRequest = { type: 'never', count: 1 };

console.log(JSON.stringify({ created, listed, updated, countedBy }));
