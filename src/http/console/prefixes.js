// Shortens IRIs by the prefixes that the server has shown for a dataset.

/** @typedef {Record<string, string>} Prefixes */

export const RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
export const RDFS = "http://www.w3.org/2000/01/rdf-schema#";
export const XSD = "http://www.w3.org/2001/XMLSchema#";
export const OWL = "http://www.w3.org/2002/07/owl#";

/** @type {Map<string, Prefixes>} */
const byDataset = new Map();

/**
 * @param {string} dataset
 * @returns {Prefixes}
 */
export function prefixesOf(dataset) {
  return { rdf: RDF, rdfs: RDFS, xsd: XSD, owl: OWL, ...byDataset.get(dataset) };
}

/**
 * @param {string} dataset
 * @param {Prefixes} prefixes
 */
export function learnPrefixes(dataset, prefixes) {
  byDataset.set(dataset, { ...byDataset.get(dataset), ...prefixes });
}

/**
 * The declarations in SPARQL or Turtle.
 * @param {string} text
 * @returns {Prefixes}
 */
export function declaredPrefixes(text) {
  const declarations = text.matchAll(/\bprefix\s+([\w.-]*):\s*<([^<>\s]+)>/gi);
  return Object.fromEntries(Array.from(declarations, ([, name, iri]) => [name, iri]));
}

/**
 * A prefixed name, or the IRI itself if no prefix fits.
 * @param {string} iri
 * @param {Prefixes} prefixes
 */
export function shorten(iri, prefixes) {
  let shortest = iri;
  for (const [name, namespace] of Object.entries(prefixes)) {
    const local = iri.slice(namespace.length);
    const prefixed = `${name}:${local}`;
    if (iri.startsWith(namespace) && !/[/#]/.test(local) && prefixed.length < shortest.length) {
      shortest = prefixed;
    }
  }
  return shortest;
}

/**
 * @param {string} name A prefixed name or an IRI.
 * @param {Prefixes} prefixes
 */
export function expand(name, prefixes) {
  const prefix = name.slice(0, name.indexOf(":"));
  if (Object.hasOwn(prefixes, prefix)) {
    return prefixes[prefix] + name.slice(prefix.length + 1);
  }
  return name.replace(/^<(.*)>$/, "$1");
}

/** @param {string} iri */
export function localName(iri) {
  return iri.match(/([^/#:]+)[/#]?$/)?.[1] ?? iri;
}
