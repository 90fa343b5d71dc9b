// The tasks extension's own client runs a task, and answers its questions.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import {
  createTaskSessionFromClient,
  resultFromTaskOutcome,
} from "@modelcontextprotocol/ext-tasks/client";

const [url] = process.argv.slice(2);
const signedIn = { Authorization: "Bearer ada" };
const clientInfo = { name: "interop", version: "1" };
const client = new Client(clientInfo, { versionNegotiation: { mode: "auto" } });
await client.connect(
  new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: signedIn } }),
);

// The extension leaves it to its host to carry its requests.
const methods = [];
async function rawDispatch({ method, params }) {
  const headers = {
    ...signedIn,
    "Content-Type": "application/json",
    Accept: "application/json",
    "MCP-Protocol-Version": "2026-07-28",
    "Mcp-Method": method,
    "Mcp-Name": params.name ?? params.taskId,
  };
  const body = JSON.stringify({ jsonrpc: "2.0", id: methods.push(method), method, params });
  const { result, error } = await (await fetch(url, { method: "POST", headers, body })).json();
  return error ? { kind: "error", error } : { kind: "result", result };
}

const session = createTaskSessionFromClient(client, {
  endpointId: "works",
  rawDispatch,
  v2RequestFraming: {
    protocolVersion: "2026-07-28",
    clientInfo,
    clientCapabilities: { elicitation: { form: {} } },
  },
  onInputRequest: async () => ({ action: "accept", content: { name: "red" } }),
});
const execution = await session.callTool("works_paint", { seconds: 1 });
const result = resultFromTaskOutcome((await execution.settle()).outcome);
console.log(JSON.stringify({ result, methods }));
await session.close();
await client.close();
