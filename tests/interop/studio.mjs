// With one of the TypeScript SDK's clients: use each feature of tests/studio, and print what came.
import { connect } from "./connect.mjs";

const [sdk, ...command] = process.argv.slice(2);
const forms = { "Which layout?": { style: "full", copies: 2 }, "With a cover?": { wanted: true } };
const client = await connect(sdk, command, ({ message }) =>
  message.includes("mine") ? { action: "decline" } : { action: "accept", content: forms[message] ?? {} },
);
const call = (name, given = {}) => client.callTool({ name: `studio_${name}`, arguments: given });
const outcome = (result) => result.structuredContent ?? JSON.parse(result.content[0].text).error;
const names = (entries) => entries.map((entry) => entry.name);
const ref = { type: "ref/resource", uri: "studio://size/{unit}" };

const seen = {
  title: client.getServerVersion().title,
  tools: (await client.listTools()).tools.length,
  content: [...(await call("draw", { points: 1 })).content, ...(await call("bundle")).content].map((block) => block.type),
  off: outcome(await call("wipe")),
  hook: outcome(await call("erase", { name: "after hours" })),
  declined: outcome(await call("erase", { name: "mine" })),
  confirmed: outcome(await call("erase", { name: "cat" })),
  asked: outcome(await call("export")),
  resources: names((await client.listResources()).resources),
  templates: names((await client.listResourceTemplates()).resourceTemplates),
  read: (await client.readResource({ uri: "studio://size/cm" })).contents[0].text,
  prompts: names((await client.listPrompts()).prompts),
  messages: (await client.getPrompt({ name: "studio_compare", arguments: { count: "2" } })).messages.length,
  completed: (await client.complete({ ref, argument: { name: "unit", value: "i" } })).completion.values,
};
await client.close();
console.log(JSON.stringify(seen));
