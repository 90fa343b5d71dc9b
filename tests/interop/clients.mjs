// With one of the TypeScript SDK's clients: list, make a good call and a bad one, print all three.
import { connect } from "./connect.mjs";

const [sdk, tool, good, ...command] = process.argv.slice(2);
const client = await connect(sdk, command);
const { tools } = await client.listTools();
const result = await client.callTool({ name: tool, arguments: JSON.parse(good) });
const error = await client.callTool({ name: tool, arguments: { limit: 0 } });
const version = client.getNegotiatedProtocolVersion?.();
await client.close();
console.log(JSON.stringify({ tools: tools.length, result, error, version }));
