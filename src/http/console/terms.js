// Shows RDF terms. They have the shape of https://www.w3.org/TR/sparql12-results-json/.

import { element } from "./dom.js";
import { shorten, XSD } from "./prefixes.js";
import { linkTo } from "./route.js";

/** @typedef {{subject: Term, predicate: Term, object: Term}} Triple */
/** @typedef {{type: "literal", value: string, datatype?: string, "xml:lang"?: string}} Literal */
/**
 * @typedef {{type: "uri" | "bnode", value: string} | Literal | {type: "triple", value: Triple}}
 *   Term
 */

/**
 * Where terms are shown.
 * @typedef {object} Scope
 * @property {string} dataset The one in which a link explores its IRI.
 * @property {import("./prefixes.js").Prefixes} prefixes
 * @property {Map<string, string>} [labels]
 */

/**
 * @param {Term} term
 * @param {Scope} scope
 * @returns {HTMLElement}
 */
export function termView(term, scope) {
  if (term.type === "literal") {
    return literalView(term, scope);
  }
  if (term.type === "triple") {
    const parts = termsOf(term.value).flatMap((part) => [termView(part, scope), " "]);
    return element("span", {}, "<<( ", ...parts, ")>>");
  }
  if (term.type === "bnode") {
    return element("span", { class: "muted name" }, `_:${term.value}`);
  }
  return iriLink(term.value, scope);
}

/** @param {Triple} triple */
export function termsOf({ subject, predicate, object }) {
  return [subject, predicate, object];
}

/**
 * The link leads to the console's own page for the IRI, whatever its scheme.
 * @param {string} iri
 * @param {Scope} scope
 */
export function iriLink(iri, { dataset, prefixes, labels }) {
  const label = labels?.get(iri);
  const attributes = { href: linkTo("explore", { dataset, iri }), title: iri };
  return element("a", { ...attributes, class: !label && "name" }, label ?? shorten(iri, prefixes));
}

/**
 * Gives nothing unless the IRI is a web address, since another scheme could run a script.
 * @param {string} iri
 */
export function outsideLink(iri) {
  const attributes = { class: "button", href: iri, target: "_blank", rel: "noopener noreferrer" };
  return /^https?:\/\//i.test(iri) && element("a", attributes, "Open on the web");
}

/**
 * @param {Literal} literal
 * @param {Scope} scope
 */
function literalView({ value, datatype, "xml:lang": language }, { prefixes }) {
  let note = "";
  if (language) {
    note = `@${language}`;
  } else if (datatype && datatype !== `${XSD}string`) {
    note = shorten(datatype, prefixes);
  }
  const text = element("bdi", { class: "literal" }, value);
  return element("span", {}, text, note && element("span", { class: "note" }, note));
}
