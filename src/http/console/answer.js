// Shows what a query gave: its rows, its diagnosis or its plan.

import { element } from "./dom.js";
import { formatCount, formatDuration } from "./format.js";
import { parseNTriples } from "./ntriples.js";
import { emptyState, prose, warningNotice } from "./states.js";
import { termsOf, termView } from "./terms.js";
import { badge, frame, muted, table, titleBar } from "./widgets.js";

/** @typedef {import("./terms.js").Scope} Scope */

/**
 * @typedef {object} Results
 * @property {{vars?: string[]}} head
 * @property {{bindings: Record<string, import("./terms.js").Term>[]}} [results]
 * @property {boolean} [boolean]
 */

/**
 * The result of `sparql_query`.
 * @typedef {object} Answer
 * @property {string} format
 * @property {string} body
 * @property {boolean} truncated
 * @property {boolean} [cached]
 * @property {string} [warning]
 * @property {{dataset: string}[]} [sources]
 * @property {{kind: string, message: string, suggestion: string | null}[]} [diagnosis]
 */

/**
 * @param {Answer} answer
 * @param {Scope} scope
 * @param {number} milliseconds
 * @param {{group: Node, progress: Node}} downloads
 */
export function answerView(answer, scope, milliseconds, downloads) {
  const { title, content } = bodyView(answer, scope);
  const details = [formatDuration(milliseconds)];
  if (answer.sources) {
    details.push(`joined from ${answer.sources.map(({ dataset }) => dataset).join(", ")}`);
  }
  return [
    titleBar(
      answer.truncated ? `The first ${title}` : title,
      muted(details.join(" · ")),
      answer.cached && badge("cached"),
      downloads.group,
    ),
    downloads.progress,
    answer.truncated && warningNotice("This is only the start of the answer. A download has all."),
    warningNotice(answer.warning),
    answer.diagnosis && diagnosisView(answer.diagnosis),
    content,
  ];
}

/** @param {{plan: string, warning?: string}} result */
export function planView({ plan, warning }) {
  return [
    titleBar("Plan", muted("Each step works on the rows of the one above it.")),
    warningNotice(warning),
    frame("Plan", element("pre", {}, plan)),
  ];
}

/**
 * The variables and rows of a SELECT. An unbound value is undefined.
 * @param {Results} results
 */
export function rowsOf({ head: { vars = [] }, results }) {
  const rows = (results?.bindings ?? []).map((binding) =>
    vars.map((name) => (Object.hasOwn(binding, name) ? binding[name] : undefined)),
  );
  return { columns: vars, rows };
}

/**
 * @param {Answer} answer
 * @param {Scope} scope
 */
function bodyView({ format, body }, scope) {
  if (format === "ntriples") {
    const rows = parseNTriples(body).map(termsOf);
    return tableView({ columns: ["subject", "predicate", "object"], rows }, "triple", scope);
  }
  /** @type {Results} */
  const results = JSON.parse(body);
  if (results.boolean === undefined) {
    return tableView(rowsOf(results), "row", scope);
  }
  const content = element("p", { class: "card verdict" }, String(results.boolean));
  return { title: "Answer", content };
}

/**
 * @param {ReturnType<typeof rowsOf>} answer
 * @param {string} noun
 * @param {Scope} scope
 */
function tableView({ columns, rows }, noun, scope) {
  const title = formatCount(rows.length, noun);
  if (rows.length === 0) {
    return { title, content: emptyState(`No ${noun}s`, "The query ran, and matched nothing.") };
  }
  const cells = rows.map((row) => row.map((term) => term && termView(term, scope)));
  return { title, content: table("Results", columns, cells) };
}

/** @param {NonNullable<Answer["diagnosis"]>} causes */
function diagnosisView(causes) {
  const lines = causes.flatMap(({ kind, message, suggestion }) => [
    element("p", {}, badge(kind), ...prose(message)),
    suggestion && element("p", {}, muted("Suggestion: "), element("code", {}, suggestion)),
  ]);
  const attributes = { class: "notice", "aria-label": "Diagnosis" };
  return element("section", attributes, element("h3", {}, "Diagnosis"), ...lines);
}
