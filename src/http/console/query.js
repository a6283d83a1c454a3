// The screen Query. A link only fills the editor, so opening one runs nothing.

import { answerView, planView } from "./answer.js";
import { callTool } from "./api.js";
import { element, fill } from "./dom.js";
import { downloadControls } from "./downloads.js";
import { createEditor } from "./editor.js";
import { declaredPrefixes, prefixesOf } from "./prefixes.js";
import { updateRoute } from "./route.js";
import { createRunner } from "./runner.js";
import { learnPrefixesIfCheap } from "./schema.js";
import { formOf } from "./sparql.js";
import { emptyState, missingToolState, warningNotice } from "./states.js";
import { toolCallScreen } from "./tool-call.js";
import { button, datasetSelect, field, form, select, submitButton, toolbar } from "./widgets.js";
import { proposeWrite } from "./write.js";

/** @typedef {import("./downloads.js").Question} Question */
/** @typedef {import("./session.js").Session} Session */

const INFERENCE_LEVELS = ["none", "rdfs", "owl", "custom"];

/** The arguments that change what a request does, and that the editor has no place for. */
export const ARGUMENTS_NOT_EDITED = ["default_graphs", "named_graphs", "limit", "offset"];

/** What the editor held when the screen was left. */
let draft = {
  query: "SELECT ?subject ?predicate ?object\nWHERE {\n  ?subject ?predicate ?object\n}\nLIMIT 25",
  inferenceLevel: "none",
};

/** @param {import("./session.js").Visit} visit */
export function queryScreen(visit) {
  const { session, parameters, signal } = visit;
  if (parameters.has("tool")) {
    return toolCallScreen(visit);
  }
  if (parameters.has("query")) {
    const inferenceLevel = parameters.get("inferenceLevel") ?? "none";
    draft = { query: parameters.get("query") ?? "", inferenceLevel };
  }
  const editor = createEditor("SPARQL", draft.query);
  const runner = createRunner(editor, signal);
  const dataset = datasetSelect(visit);
  const inference = select(INFERENCE_LEVELS, draft.inferenceLevel);
  const linkStatus = element("span", { class: "muted", role: "status" });

  const keepDraft = () => {
    draft = { query: editor.input.value, inferenceLevel: inference.value };
    fill(linkStatus);
  };
  const publish = () => {
    keepDraft();
    const question = { dataset: dataset.value, ...draft };
    updateRoute("query", question);
    return question;
  };
  const run = () => runner.run((running) => ask(session, publish(), running));
  const showPlan = () => runner.run((running) => explain(session, publish(), running));
  const share = async () => {
    publish();
    fill(linkStatus, await copyLink());
  };

  const controls = toolbar(
    submitButton("Run"),
    button("Show the plan", showPlan),
    button("Copy link", share),
    linkStatus,
  );
  const choices = toolbar(field("Dataset", dataset), field("Inference", inference));
  const queryForm = form("stack", run, choices, editor.view, controls);
  queryForm.addEventListener("input", keepDraft);
  choices.addEventListener("change", runner.clear);
  dataset.addEventListener("change", () => learnPrefixesIfCheap(session, dataset.value));
  learnPrefixesIfCheap(session, dataset.value);
  return [omissionNotice(parameters), queryForm, runner.view];
}

/**
 * Tells how a call that was opened from the activity differs from what the editor would run.
 * @param {URLSearchParams} parameters
 */
function omissionNotice(parameters) {
  const names = parameters.get("without")?.split(",") ?? [];
  const omitted = names.filter((name) => ARGUMENTS_NOT_EDITED.includes(name));
  const listed = omitted.map((name) => `\`${name}\``).join(", ");
  const advice = "The editor leaves that out, so this is not the same request.";
  return omitted.length > 0 && warningNotice(`The call also had ${listed}. ${advice}`);
}

/**
 * @param {Session} session
 * @param {Question} question
 * @param {AbortSignal} signal
 */
async function ask(session, question, signal) {
  const { dataset, query } = question;
  const queryForm = formOf(query);
  const tool = queryForm === "update" ? "sparql_update" : "sparql_query";
  if (!session.tools.has(tool)) {
    return [missingToolState(tool)];
  }
  if (queryForm === "update") {
    return [await proposeWrite(tool, { dataset, update: query }, signal)];
  }
  const format = queryForm === "graph" ? "ntriples" : "json";
  const started = performance.now();
  const answer = await callTool(tool, { ...argumentsOf(question), format }, { signal });
  const milliseconds = performance.now() - started;

  // The warning declares the prefixes that the server has added.
  const declared = declaredPrefixes(`${answer.warning ?? ""} ${query}`);
  const [firstDataset] = dataset.split(",");
  const scope = { dataset: firstDataset, prefixes: { ...prefixesOf(firstDataset), ...declared } };
  const downloads = downloadControls(question, answer.queryType, signal);
  return answerView(answer, scope, milliseconds, downloads);
}

/**
 * @param {Session} session
 * @param {Question} question
 * @param {AbortSignal} signal
 */
async function explain(session, question, signal) {
  if (formOf(question.query) === "update") {
    return [emptyState("An update has no plan", "Run shows what it would change, and then asks.")];
  }
  if (!session.tools.has("sparql_query")) {
    return [missingToolState("sparql_query")];
  }
  const given = { ...argumentsOf(question), explain: true };
  return planView(await callTool("sparql_query", given, { signal }));
}

/**
 * A call that joined several datasets opens with their names between commas.
 * @param {Question} question
 */
function argumentsOf({ dataset, ...rest }) {
  return dataset.includes(",") ? { datasets: dataset.split(","), ...rest } : { dataset, ...rest };
}

/** Gives a sentence on how it went. A browser has a clipboard only on HTTPS and on loopback. */
async function copyLink() {
  try {
    await navigator.clipboard.writeText(location.href);
    return "The link is copied.";
  } catch {
    return "The link is in the address bar.";
  }
}
