// One of the TypeScript SDK's clients, connected to a command over stdio. `answer` plays the user.
export async function connect(sdk, [command, ...args], answer) {
  const isOld = sdk.startsWith("1.x");
  const from = isOld
    ? ["@modelcontextprotocol/sdk/client/index.js", "@modelcontextprotocol/sdk/client/stdio.js"]
    : ["@modelcontextprotocol/client", "@modelcontextprotocol/client/stdio"];
  const [{ Client }, { StdioClientTransport }] = await Promise.all(from.map((name) => import(name)));

  const options = sdk.endsWith("modern") ? { versionNegotiation: { mode: "auto" } } : {};
  const capabilities = answer ? { elicitation: { form: {} } } : {};
  const client = new Client({ name: "interop", version: "1" }, { ...options, capabilities });
  if (answer) {
    const types = isOld && (await import("@modelcontextprotocol/sdk/types.js"));
    const method = isOld ? types.ElicitRequestSchema : "elicitation/create";
    client.setRequestHandler(method, (request) => answer(request.params));
  }
  await client.connect(new StdioClientTransport({ command, args, env: process.env }));
  return client;
}
