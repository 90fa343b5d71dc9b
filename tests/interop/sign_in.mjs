// node sign_in.mjs SDK URL: signs in as a host would, and prints who two tools say the caller is.
const [sdk, url] = process.argv.slice(2);
const from = sdk.startsWith("1.x")
  ? ["index", "streamableHttp"].map((name) => `@modelcontextprotocol/sdk/client/${name}.js`)
  : ["@modelcontextprotocol/client"];
const { Client, StreamableHTTPClientTransport } = Object.assign(
  {},
  ...(await Promise.all(from.map((name) => import(name)))),
);

const kept = {};
const authProvider = {
  redirectUrl: "http://127.0.0.1:1/callback",
  clientMetadata: { redirect_uris: ["http://127.0.0.1:1/callback"], token_endpoint_auth_method: "none" },
  async redirectToAuthorization(page) {
    const answer = await fetch(page, { redirect: "manual" });
    kept.code = new URL(answer.headers.get("location")).searchParams.get("code");
  },
};
for (const name of ["ClientInformation", "Tokens", "CodeVerifier", "DiscoveryState"]) {
  authProvider[`save${name}`] = (value) => void (kept[name] = value);
  authProvider[name[0].toLowerCase() + name.slice(1)] = () => kept[name];
}

let transport;
// The SDK throws once it has sent the user to sign in. The host then hands it the code and retries.
async function signedIn(action) {
  try {
    return await action();
  } catch (error) {
    if (!kept.code) throw error;
    await transport.finishAuth(kept.code);
    kept.code = undefined;
    return await action();
  }
}

const client = await signedIn(async () => {
  const options = sdk.endsWith("modern") ? { versionNegotiation: { mode: "auto" } } : {};
  const made = new Client({ name: "interop", version: "1" }, options);
  transport = new StreamableHTTPClientTransport(new URL(url), { authProvider });
  await made.connect(transport);
  return made;
});
const results = [];
for (const name of ["lab_whoami", "lab_admin"]) {
  results.push((await signedIn(() => client.callTool({ name, arguments: {} }))).structuredContent);
}
console.log(JSON.stringify(results));
await client.close();
