// Reads a dataset's schema.

import { browse } from "./api.js";
import { expand, learnPrefixes, OWL, RDF, RDFS } from "./prefixes.js";
import { findDataset } from "./session.js";

/**
 * @typedef {object} Property
 * @property {string} uri
 * @property {number} count
 * @property {string[]} [types]
 * @property {string} [label]
 * @property {string} [example]
 * @property {string} [min]
 * @property {string} [max]
 */

/**
 * @typedef {object} SchemaClass
 * @property {string} uri
 * @property {string | null} label
 * @property {number} instances
 * @property {string} [comment]
 * @property {string[]} [subClassOf]
 * @property {Property[]} [properties]
 * @property {Property[]} [incoming]
 */

/**
 * The result of `dataset_schema`.
 * @typedef {object} Schema
 * @property {import("./prefixes.js").Prefixes} prefixes
 * @property {SchemaClass[]} classes
 * @property {boolean} approximate
 * @property {boolean} truncated
 * @property {string} [notes]
 * @property {string} [warning]
 */

const ONTOLOGY_NAMESPACES = [RDF, RDFS, OWL, "http://www.w3.org/ns/shacl#"];

/**
 * @param {{dataset: string, class?: string}} given
 * @param {AbortSignal} [signal]
 * @returns {Promise<Schema>}
 */
export async function readSchema(given, signal) {
  const schema = await browse("dataset_schema", given, signal);
  learnPrefixes(given.dataset, schema.prefixes);
  return schema;
}

/**
 * Short names are not worth a scan of a remote store, nor an error if this fails.
 * @param {import("./session.js").Session} session
 * @param {string} dataset
 */
export function learnPrefixesIfCheap(session, dataset) {
  if (session.tools.has("dataset_schema") && findDataset(session, dataset)?.kind === "embedded") {
    readSchema({ dataset }).catch(() => {});
  }
}

/**
 * The classes of the data. A schema lists those of an ontology after them.
 * @param {Schema} schema
 */
export function dataClasses({ classes, prefixes }) {
  const firstOfOntology = classes.findIndex(({ uri }) =>
    ONTOLOGY_NAMESPACES.some((namespace) => expand(uri, prefixes).startsWith(namespace)),
  );
  return firstOfOntology > 0 ? classes.slice(0, firstOfOntology) : classes;
}
