// Carries out plan.json through the official TypeScript SDK. Arguments: the binary or a URL, and the mode.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { Client, StreamableHTTPClientTransport, type JsonSchemaType } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/client/validators/ajv";

interface Step {
  tool: string;
  arguments: Record<string, unknown>;
  fails: boolean;
}

const [target, mode] = process.argv.slice(2);
const plan: Step[] = JSON.parse(readFileSync("plan.json", "utf8"));
const client = new Client({ name: "test", version: "0" }, { versionNegotiation: { mode: mode === "auto" ? "auto" : "legacy" } });
await client.connect(
  target.startsWith("http")
    ? new StreamableHTTPClientTransport(new URL(target))
    : new StdioClientTransport({ command: target, args: ["--config", "config.toml"] }),
);
const { tools } = await client.listTools();
assert.deepEqual(new Set(tools.map((tool) => tool.name)), new Set(plan.map((step) => step.tool)));
for (const step of plan) {
  const result = await client.callTool({ name: step.tool, arguments: step.arguments });
  assert.equal(result.isError, step.fails, JSON.stringify(result));
  // The SDK's own check may pass over errors.
  const schema = tools.find((tool) => tool.name === step.tool)?.outputSchema as JsonSchemaType;
  const verdict = new AjvJsonSchemaValidator().getValidator(schema)(result.structuredContent);
  assert.ok(verdict.valid, verdict.errorMessage);
}
console.log(`${plan.length} calls in revision ${client.getNegotiatedProtocolVersion()}`);
await client.close();
