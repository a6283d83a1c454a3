// An entity's neighbors as links, grouped by predicate. A large group starts folded.

import { element } from "./dom.js";
import { drawNeighborhood } from "./neighborhood-layout.js";
import { localName, shorten } from "./prefixes.js";
import { linkTo } from "./route.js";
import { emptyState } from "./states.js";
import { button } from "./widgets.js";

/**
 * @typedef {object} Edge
 * @property {"incoming" | "outgoing"} direction
 * @property {string} predicate
 * @property {string} [predicateLabel]
 * @property {string} neighbor
 * @property {string | null} neighborLabel
 */

/** @typedef {import("./terms.js").Scope} Scope */

const MAX_FOLDED_NODES = 5;

/**
 * @param {string} name
 * @param {Edge[]} edges
 * @param {Scope} scope
 */
export function neighborhoodPicture(name, edges, scope) {
  if (edges.length === 0) {
    return emptyState("No neighbors", "It has no link to or from another IRI.");
  }
  const holder = element("div");
  /** @type {Set<Edge[]>} */
  const unfolded = new Set();
  const sides = ["incoming", "outgoing"].map((side) => {
    const own = edges.filter(({ direction }) => direction === side);
    return [...Map.groupBy(own, ({ predicate }) => predicate).values()];
  });

  /** @param {Edge[]} group */
  const groupView = (group) => {
    const nodes = group.map((edge) => nodeView(edge, scope));
    const label = labelView(group[0], scope);
    if (unfolded.has(group) || nodes.length <= MAX_FOLDED_NODES + 1) {
      return { label, nodes };
    }
    const unfold = () => {
      unfolded.add(group);
      const firstNew = nodes[MAX_FOLDED_NODES];
      draw();
      [...holder.querySelectorAll("a")].find(({ href }) => href === firstNew.href)?.focus();
    };
    const more = button(`${nodes.length - MAX_FOLDED_NODES} more…`, unfold, "node more");
    return { label, nodes: [...nodes.slice(0, MAX_FOLDED_NODES), more] };
  };
  const draw = () => {
    const [incoming, outgoing] = sides.map((groups) => groups.map(groupView));
    holder.replaceChildren(drawNeighborhood(name, incoming, outgoing));
  };
  draw();
  return holder;
}

/**
 * @param {Edge} edge
 * @param {Scope} scope
 */
function nodeView({ neighbor, neighborLabel }, { dataset, prefixes }) {
  const href = linkTo("explore", { dataset, iri: neighbor });
  const short = shorten(neighbor, prefixes);
  const text = neighborLabel ?? (short.includes("://") ? localName(neighbor) : short);
  return element("a", { class: "node", href, title: `${text}\n${neighbor}` }, text);
}

/**
 * @param {Edge} edge
 * @param {Scope} scope
 */
function labelView({ predicate, predicateLabel }, { prefixes }) {
  const title = shorten(predicate, prefixes);
  return element("span", { class: "predicate", title }, predicateLabel ?? localName(predicate));
}
