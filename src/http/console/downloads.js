// Saves a query's whole answer. It comes by the SPARQL Protocol, which has no byte budget.

import { rowsOf } from "./answer.js";
import { Failure, request } from "./api.js";
import { spreadsheetCsv } from "./csv.js";
import { element, fill } from "./dom.js";
import { failureState, loadingState } from "./states.js";
import { button, muted } from "./widgets.js";

/**
 * @typedef {object} Format
 * @property {string} label
 * @property {string} extension
 * @property {string} accept
 * @property {(text: string) => string} [convert]
 */

/** @typedef {{dataset: string, query: string, inferenceLevel: string}} Question */

const JSON_RESULTS = "application/sparql-results+json";
const KEEP_FILE_MILLISECONDS = 60_000;

/** @type {Format[]} */
const RESULT_FORMATS = [
  { label: "JSON", extension: "srj", accept: JSON_RESULTS },
  { label: "XML", extension: "srx", accept: "application/sparql-results+xml" },
];

/** @type {Record<string, Format[]>} */
const FORMATS_BY_QUERY_TYPE = {
  SELECT: [
    {
      label: "CSV",
      extension: "csv",
      accept: JSON_RESULTS,
      convert: (text) => spreadsheetCsv(rowsOf(JSON.parse(text))),
    },
    ...RESULT_FORMATS,
  ],
  ASK: RESULT_FORMATS,
};

/** @type {Format[]} */
const GRAPH_FORMATS = [
  { label: "Turtle", extension: "ttl", accept: "text/turtle" },
  { label: "N-Triples", extension: "nt", accept: "application/n-triples" },
  { label: "JSON-LD", extension: "jsonld", accept: "application/ld+json" },
];

/**
 * @param {Question} question
 * @param {string} queryType
 * @param {AbortSignal} signal
 * @returns The buttons, and the part that tells how a download is going.
 */
export function downloadControls(question, queryType, signal) {
  const progress = element("div");
  const group = element("div", { class: "actions", role: "group", "aria-label": "Download" });
  /** @param {Format} format */
  const download = async (format) => {
    fill(progress, loadingState("Fetching the whole answer…"));
    try {
      const file = await fetchAnswer(question, format, signal);
      save(file, `${question.dataset || "answer"}.${format.extension}`);
      fill(progress);
    } catch (error) {
      fill(progress, failureState(error));
    }
  };
  const formats = FORMATS_BY_QUERY_TYPE[queryType] ?? GRAPH_FORMATS;
  const buttons = formats.map((format) => button(format.label, () => download(format)));
  group.append(muted("Download"), ...buttons);
  return { group, progress };
}

/**
 * @param {Question} question
 * @param {Format} format
 * @param {AbortSignal} signal
 */
async function fetchAnswer({ dataset, query, inferenceLevel }, { accept, convert }, signal) {
  const body = new URLSearchParams({ query, inferenceLevel });
  body.set(dataset.includes(",") ? "datasets" : "dataset", dataset);
  const response = await request("sparql", {
    method: "POST",
    headers: { Accept: accept },
    body,
    signal,
  });
  const file = await response.blob().catch(() => {
    throw new Failure("The answer broke off, so nothing was saved.");
  });
  return convert ? new Blob([convert(await file.text())], { type: "text/csv" }) : file;
}

/**
 * @param {Blob} file
 * @param {string} name
 */
function save(file, name) {
  const href = URL.createObjectURL(file);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_FILE_MILLISECONDS);
}
