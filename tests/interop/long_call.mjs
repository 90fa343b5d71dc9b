// A call that takes longer than the client's own timeout of 60 seconds: as a job, and as it is.
import { connect } from "./connect.mjs";

const [sdk, ...server] = process.argv.slice(2);
const client = await connect(sdk, server);
await client.listTools(); // so that it checks each answer against its schema
const call = (name, args) => client.callTool({ name: `works_${name}`, arguments: args });

const plain = call("dismiss", { label: "plain", seconds: 63 }).catch((error) => error.message);
const answers = [(await call("yearly_report", { label: sdk, seconds: 63 })).structuredContent];
while (answers.at(-1).status === "working") {
  answers.push((await call("get_job", { job_id: answers[0].job_id })).structuredContent);
}
console.log(JSON.stringify({ answers, plain: await plain }));
await client.close();
