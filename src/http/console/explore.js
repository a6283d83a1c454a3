// The screen Explore: a search, and the entity that was chosen from it.

import { browse } from "./api.js";
import { element } from "./dom.js";
import { entityView } from "./entity.js";
import { formatCount } from "./format.js";
import { localName } from "./prefixes.js";
import { goTo, linkTo } from "./route.js";
import { learnPrefixesIfCheap } from "./schema.js";
import { emptyState, loadingPart, missingToolState, warningNotice } from "./states.js";
import { badge, datasetSelect, field, form, muted, submitButton, titleBar } from "./widgets.js";

/** @typedef {import("./session.js").Visit} Visit */

/**
 * @typedef {object} Match
 * @property {string} uri
 * @property {string | null} label
 * @property {string[]} types
 * @property {{predicate: string | null, text: string}} matched
 */

const MAX_MATCHES = 30;
const TYPED_IRI = /^<(.+)>$|^((?:https?:\/\/|urn:)\S+)$/;

/** @param {Visit} visit */
export function exploreScreen(visit) {
  const text = visit.parameters.get("text") ?? "";
  const iri = visit.parameters.get("iri");
  const dataset = datasetSelect(visit);
  const input = element("input", { id: "search", type: "search", value: text, required: true });
  const search = () => {
    const typed = input.value.trim();
    const [, bracketed, bare] = typed.match(TYPED_IRI) ?? [];
    const target = bracketed || bare ? { iri: bracketed ?? bare } : { text: typed };
    goTo("explore", { dataset: dataset.value, ...target });
  };
  dataset.addEventListener("change", () => {
    goTo("explore", { dataset: dataset.value, text, iri: iri ?? "" });
  });
  learnPrefixesIfCheap(visit.session, visit.dataset);

  const controls = [field("Dataset", dataset), field("Name or IRI", input), submitButton("Search")];
  return [
    form("toolbar", search, ...controls),
    iri ? entityView(visit, iri) : matches(visit, text),
  ];
}

/**
 * @param {Visit} visit
 * @param {string} text
 */
function matches({ session, dataset, signal }, text) {
  if (!session.tools.has("entity_search")) {
    return missingToolState("entity_search");
  }
  if (!text) {
    return emptyState("Find an entity", "Search for a thing, a class or a property by its name.");
  }
  return loadingPart("Searching…", async () => {
    /** @type {{results: Match[], warning?: string}} */
    const found = await browse("entity_search", { dataset, text, limit: MAX_MATCHES }, signal);
    const items = found.results.map((match) => matchView(match, dataset));
    if (items.length === 0) {
      const advice = "Try fewer words, or another dataset.";
      return [emptyState("Nothing was found", found.warning ?? advice)];
    }
    const count = formatCount(items.length, "match", "matches");
    return [
      titleBar(items.length === MAX_MATCHES ? `The best ${count}` : count),
      warningNotice(found.warning),
      element("ul", { class: "list", "aria-label": "Matches" }, ...items),
    ];
  });
}

/**
 * @param {Match} match
 * @param {string} dataset
 */
function matchView({ uri, label, types, matched }, dataset) {
  const name = label ?? localName(uri);
  const reason = matched.predicate && `${localName(matched.predicate)}: ${matched.text}`;
  const link = element(
    "a",
    { href: linkTo("explore", { dataset, iri: uri }) },
    element(
      "span",
      { class: "title-bar" },
      element("strong", {}, name),
      ...types.map((type) => badge(localName(type))),
      matched.text !== name && reason && muted(reason),
    ),
    element("span", { class: "muted name" }, uri),
  );
  return element("li", {}, link);
}
