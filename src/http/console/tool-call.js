// The editor for a call that has no SPARQL of its own, such as a saved query or a lineage.

import { callTool, Failure } from "./api.js";
import { element } from "./dom.js";
import { createEditor } from "./editor.js";
import { formatCount } from "./format.js";
import { linkTo, updateRoute } from "./route.js";
import { createRunner } from "./runner.js";
import { missingToolState, prose, warningNotice } from "./states.js";
import { form, frame, linkButton, submitButton, table, titleBar, toolbar } from "./widgets.js";
import { proposeWrite } from "./write.js";

/** @param {import("./session.js").Visit} visit */
export function toolCallScreen({ session, parameters, signal }) {
  const name = parameters.get("tool") ?? "";
  const tool = session.tools.get(name);
  const editor = createEditor("Arguments", parameters.get("arguments") ?? "{}");
  const runner = createRunner(editor, signal);

  /** @param {AbortSignal} running */
  const call = async (running) => {
    updateRoute("query", { tool: name, arguments: editor.input.value });
    if (!tool) {
      return [missingToolState(name)];
    }
    const given = parseArguments(editor.input.value);
    if (tool.inputSchema.properties?.dry_run) {
      return [await proposeWrite(name, given, running)];
    }
    return resultView(await callTool(name, given, { signal: running }));
  };
  const callForm = form(
    "stack",
    () => runner.run(call),
    titleBar(name),
    tool && element("p", { class: "muted" }, ...prose(tool.description)),
    editor.view,
    toolbar(submitButton("Run"), linkButton("Back to SPARQL", linkTo("query"))),
  );
  return [callForm, runner.view];
}

/** @param {string} text */
function parseArguments(text) {
  try {
    return { ...JSON.parse(text) };
  } catch (error) {
    throw new Failure("The arguments are not JSON.", { hint: String(error) });
  }
}

/**
 * @param {{columns?: string[], rows?: Record<string, string | null>[], has_more?: boolean,
 *   warning?: string}} result
 */
function resultView(result) {
  const { columns, rows } = result;
  if (!columns || !rows) {
    const text = JSON.stringify(result, null, 2);
    return [titleBar("Result"), frame("Results", element("pre", {}, text))];
  }
  const count = formatCount(rows.length, "row");
  const cells = rows.map((row) => columns.map((column) => row[column]));
  return [
    titleBar(result.has_more ? `The first ${count}` : count),
    warningNotice(result.warning),
    table("Results", columns, cells),
  ];
}
