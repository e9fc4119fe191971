import { Naturali } from './client';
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
console.log(JSON.stringify({ created, listed, updated }));
