// An entity's page: its neighborhood, and its properties.

import { browse } from "./api.js";
import { element } from "./dom.js";
import { neighborhoodPicture } from "./neighborhood.js";
import { parseNTriples } from "./ntriples.js";
import { declaredPrefixes, learnPrefixes, localName, prefixesOf, RDF, RDFS } from "./prefixes.js";
import { linkTo } from "./route.js";
import { emptyState, loadingPart, missingToolState, warningNotice } from "./states.js";
import { iriLink, outsideLink, termView } from "./terms.js";
import { badge, linkButton, table, titleBar } from "./widgets.js";

/** @typedef {import("./terms.js").Scope} Scope */
/** @typedef {import("./terms.js").Term} Term */
/** @typedef {import("./terms.js").Triple} Triple */
/** @typedef {import("./neighborhood.js").Edge} Edge */

const MAX_PATHS = 400;
const NAME_PREDICATE = /(label|name|title)$/i;

/**
 * @param {import("./session.js").Visit} visit
 * @param {string} iri
 */
export function entityView({ session, dataset, signal }, iri) {
  if (!session.tools.has("sparql_describe")) {
    return missingToolState("sparql_describe");
  }
  return loadingPart("Reading the entity…", async () => {
    // In angle brackets, an IRI is not taken for a prefixed name.
    const toDescribe = { dataset, resource_uri: `<${iri}>`, rdf_format: "n-triples" };
    const toWalk = { dataset, entityUri: `<${iri}>`, depth: 1, limit: MAX_PATHS };
    const [described, walked] = await Promise.all([
      browse("sparql_describe", toDescribe, signal),
      session.tools.has("entity_neighborhood") && browse("entity_neighborhood", toWalk, signal),
    ]);
    learnPrefixes(dataset, declaredPrefixes(walked ? walked.triples.split('"')[0] : ""));
    /** @type {Edge[]} */
    const edges = walked ? walked.edges : [];
    const scope = { dataset, prefixes: prefixesOf(dataset), labels: labelsOf(edges) };
    const triples = parseNTriples(described.description);
    const own = triplesAbout({ type: "uri", value: iri }, triples);
    const name = nameOf(own) ?? localName(iri);
    const heading = headingView(iri, name, own, scope);
    if (triples.length === 0) {
      return [heading, emptyState("Nothing is known of it", "No triple here has this IRI.")];
    }

    const links = edges.filter((edge) => isLink(edge, own));
    /** @type {HTMLElement} */
    let neighborhood = missingToolState("entity_neighborhood");
    if (walked?.truncated && links.length === 0) {
      const advice = "Its values fill the size of a result. Open it in the editor.";
      neighborhood = emptyState("Its neighbors could not be read", advice);
    } else if (walked) {
      neighborhood = neighborhoodPicture(name, links, scope);
    }
    return [
      heading,
      titleBar("Neighborhood", walked?.truncated && badge("it has more links than these")),
      neighborhood,
      titleBar("Properties", described.truncated && badge("there may be more")),
      !described.truncated && warningNotice(described.warning),
      own.length > 0
        ? table("Properties", ["Property", "Values"], propertyRows(own, triples, scope, new Set()))
        : emptyState("No properties", "Other things point to it, but it is no triple's subject."),
    ];
  });
}

/**
 * @param {string} iri
 * @param {string} name
 * @param {Triple[]} own
 * @param {Scope} scope
 */
function headingView(iri, name, own, scope) {
  const types = own.filter(({ predicate }) => predicate.value === `${RDF}type`);
  const query = `SELECT ?property ?value\nWHERE {\n  <${iri}> ?property ?value\n}`;
  const actions = element(
    "div",
    { class: "actions" },
    linkButton("Open in the editor", linkTo("query", { dataset: scope.dataset, query })),
    outsideLink(iri),
  );
  return element(
    "div",
    { class: "card entity" },
    titleBar(name, ...types.map(({ object }) => termView(object, scope)), actions),
    element("p", { class: "muted name" }, iri),
  );
}

/**
 * @param {Term} term
 * @param {Triple[]} triples
 */
function triplesAbout(term, triples) {
  return triples.filter(
    ({ subject }) => subject.type === term.type && subject.value === term.value,
  );
}

/** @param {Triple[]} own */
function nameOf(own) {
  const texts = own.filter(({ object }) => object.type === "literal");
  const naming =
    texts.find(({ predicate }) => predicate.value === `${RDFS}label`) ??
    texts.find(({ predicate }) => NAME_PREDICATE.test(String(predicate.value)));
  return naming && String(naming.object.value);
}

/** @param {Edge[]} edges */
function labelsOf(edges) {
  /** @type {Map<string, string>} */
  const labels = new Map();
  for (const { predicate, predicateLabel, neighbor, neighborLabel } of edges) {
    if (predicateLabel) {
      labels.set(predicate, predicateLabel);
    }
    if (neighborLabel) {
      labels.set(neighbor, neighborLabel);
    }
  }
  return labels;
}

/**
 * Whether an edge leads to an IRI. Only the triples tell a literal from one.
 * @param {Edge} edge
 * @param {Triple[]} own
 */
function isLink({ direction, predicate, neighbor, neighborLabel }, own) {
  if (direction === "incoming") {
    return !neighbor.startsWith("_:");
  }
  /** @param {Triple} triple */
  const isTheEdge = ({ predicate: { value }, object }) =>
    value === predicate && object.type === "uri" && object.value === neighbor;
  return neighborLabel !== null || own.some(isTheEdge);
}

/**
 * A row for each predicate. A blank node has no page, so its properties are shown in its place.
 * @param {Triple[]} own
 * @param {Triple[]} all
 * @param {Scope} scope
 * @param {Set<string>} shownBlankNodes Blank nodes may form a cycle.
 * @returns {HTMLElement[][]}
 */
function propertyRows(own, all, scope, shownBlankNodes) {
  /** @param {Triple} triple */
  const valueView = ({ object }) => {
    if (object.type !== "bnode" || shownBlankNodes.has(object.value)) {
      return element("li", {}, termView(object, scope));
    }
    shownBlankNodes.add(object.value);
    const rows = propertyRows(triplesAbout(object, all), all, scope, shownBlankNodes);
    const nested = element("div", { class: "nested" }, ...rows.flat());
    return element("li", {}, termView(object, scope), nested);
  };
  const byPredicate = Map.groupBy(own, ({ predicate }) => String(predicate.value));
  return Array.from(byPredicate, ([predicate, triples]) => [
    iriLink(predicate, scope),
    element("ul", {}, ...triples.map(valueView)),
  ]);
}
