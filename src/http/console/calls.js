// The recent calls, their filters, and the links that open them in the editor.

import { request } from "./api.js";
import { element, fill } from "./dom.js";
import { formatCount, formatDuration, formatTime } from "./format.js";
import { ARGUMENTS_NOT_EDITED } from "./query.js";
import { linkTo, updateRoute } from "./route.js";
import { withoutPrologue } from "./sparql.js";
import { emptyState, loadingPart } from "./states.js";
import { badge, checkbox, field, form, muted, select, submitButton, table } from "./widgets.js";

/** @typedef {import("./session.js").Session} Session */

/**
 * @typedef {object} Call
 * @property {string} time
 * @property {string} principal
 * @property {string} tool
 * @property {string[]} datasets
 * @property {string | null} query
 * @property {Record<string, string>} arguments Each is text, whatever type it had.
 * @property {string} outcome
 * @property {number} duration_ms
 * @property {boolean} browsing
 */

const SPARQL_TOOL = /^sparql_(select|ask|construct|query|update)$/;
const MAX_CALLS = 200;
const MAX_SUMMARY_LENGTH = 300;
/** A text is cut at 20,000 bytes, and each unit of its length has at most three. */
const MIN_CUT_LENGTH = 6000;

/** @param {import("./session.js").Visit} visit */
export function callsView({ session, parameters, signal }) {
  /** @param {string} name */
  const given = (name) => parameters.get(name) ?? "";
  const datasets = session.datasets.map(({ name }) => name);
  const filters = {
    dataset: select(["", ...datasets], given("dataset"), "All"),
    tool: select(["", ...[...session.tools.keys()].sort()], given("tool"), "All"),
    outcome: select(["", "ok", "error", "cancelled"], given("outcome"), "All"),
    principal: element("input", { value: given("principal"), size: 12 }),
    text: element("input", { type: "search", value: given("text") }),
  };
  const browsing = element("input", { checked: given("browsing") === "true" });
  const list = element("div");

  const refresh = () => {
    const entries = Object.entries(filters).map(([name, { value }]) => [name, value]);
    const chosen = { ...Object.fromEntries(entries), browsing: browsing.checked ? "true" : "" };
    updateRoute("activity", chosen);
    const url = `activity?${new URLSearchParams({ ...chosen, limit: MAX_CALLS })}`;
    const load = async () => listView(session, await (await request(url, { signal })).json());
    fill(list, loadingPart("Reading the calls…", load));
  };
  const controls = form(
    "toolbar",
    refresh,
    field("Dataset", filters.dataset),
    field("Tool", filters.tool),
    field("Outcome", filters.outcome),
    session.admin && session.principal !== null && field("Principal", filters.principal),
    field("Text", filters.text),
    checkbox("With the console's own", browsing),
    submitButton("Refresh"),
  );
  for (const choice of [filters.dataset, filters.tool, filters.outcome, browsing]) {
    choice.addEventListener("change", refresh);
  }
  refresh();
  return [controls, list];
}

/**
 * @param {Session} session
 * @param {{calls: Call[], has_more: boolean}} listing
 */
function listView(session, { calls, has_more }) {
  if (calls.length === 0) {
    const whose = session.admin ? "No call" : "None of your calls";
    return [emptyState("No calls", `${whose} since the server started passes these filters.`)];
  }
  const rows = calls.map((call) => [
    element("time", { datetime: call.time, title: call.time }, formatTime(call.time)),
    call.principal,
    element("span", { class: "name whole" }, call.tool, call.browsing && badge("console")),
    call.datasets.join(", "),
    element("a", { class: "summary name", href: editorLink(session, call) }, summaryOf(call)),
    badge(call.outcome, call.outcome === "ok" ? "good" : "bad"),
    element("span", { class: "whole" }, formatDuration(call.duration_ms)),
  ]);
  const headings = ["Time", "Principal", "Tool", "Dataset", "Request", "Outcome", "Took"];
  const count = formatCount(calls.length, "call");
  return [
    table("Calls", headings, rows),
    muted(`${has_more ? `The latest ${count}` : count}. A request opens in the editor.`),
  ];
}

/** @param {Call} call */
function summaryOf({ tool, query, arguments: given }) {
  const parts = Object.entries(given).map(([name, value]) => `${name}: ${value}`);
  let summary = [query ?? [], parts].flat().join(", ");
  if (query && SPARQL_TOOL.test(tool)) {
    summary = `${given.dry_run === "true" ? "(dry run) " : ""}${withoutPrologue(query)}`;
  }
  return summary.slice(0, MAX_SUMMARY_LENGTH) || "(no arguments)";
}

/**
 * @param {Session} session
 * @param {Call} call
 */
function editorLink(session, { tool, datasets, query, arguments: given }) {
  const dataset = datasets.join(",");
  if (query && SPARQL_TOOL.test(tool)) {
    const without = ARGUMENTS_NOT_EDITED.filter((name) => name in given).join(",");
    // On a line of its own, the mark of a cut is a syntax error, and never part of a comment.
    const text = query.length > MIN_CUT_LENGTH ? query.replace(/…$/, "\n…") : query;
    return linkTo("query", { dataset, query: text, inferenceLevel: given.inferenceLevel, without });
  }
  const schemas = session.tools.get(tool)?.inputSchema.properties ?? {};
  /** @type {Record<string, unknown>} */
  const restored = {
    dataset: schemas.dataset && (dataset || undefined),
    query: query ?? undefined,
  };
  for (const [name, text] of Object.entries(given)) {
    const isText = [schemas[name]?.type].flat().includes("string");
    restored[name] = isText ? text : parsedIfJson(text);
  }
  return linkTo("query", { tool, arguments: JSON.stringify(restored, null, 2) });
}

/** @param {string} text */
function parsedIfJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
