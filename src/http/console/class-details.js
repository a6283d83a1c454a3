// One class of a schema in full: its properties, and those that point to it.

import { element } from "./dom.js";
import { formatCount, formatNumber } from "./format.js";
import { expand } from "./prefixes.js";
import { linkTo } from "./route.js";
import { readSchema } from "./schema.js";
import { loadingPart } from "./states.js";
import { linkButton, muted, table, titleBar } from "./widgets.js";

/** @typedef {import("./schema.js").Property} Property */

/**
 * @param {import("./session.js").Visit} visit
 * @param {string} name
 * @param {() => void} onShown
 */
export function classDetails({ dataset, signal }, name, onShown) {
  return loadingPart("Reading the class…", async () => {
    const { classes, prefixes } = await readSchema({ dataset, class: name }, signal);
    const [{ uri, label, comment, instances, properties = [], incoming = [] }] = classes;
    const iri = expand(uri, prefixes);
    const query = `SELECT ?instance\nWHERE {\n  ?instance a <${iri}>\n}\nLIMIT 100`;
    const actions = element(
      "div",
      { class: "actions" },
      linkButton("Query its instances", linkTo("query", { dataset, query })),
      linkButton("Explore", linkTo("explore", { dataset, iri })),
    );
    const ownRows = properties.map((property) => [...cellsOf(property), valuesOf(property)]);
    requestAnimationFrame(onShown);
    return [
      titleBar(label ?? uri, muted(`${uri} · ${formatCount(instances, "instance")}`), actions),
      comment && element("p", { class: "muted" }, comment),
      ownRows.length > 0 &&
        table("Properties", ["Property", "Triples", "Types", "Values"], ownRows),
      incoming.length > 0 &&
        table("Incoming", ["Pointed to by", "Triples", "From"], incoming.map(cellsOf)),
    ];
  });
}

/** @param {Property} property */
function cellsOf({ uri, label, count, types = [] }) {
  return [
    element("span", { class: "name" }, uri, label && element("span", { class: "note" }, label)),
    formatNumber(count),
    element("span", { class: "name" }, types.join(", ")),
  ];
}

/** @param {Property} property */
function valuesOf({ min, max, example }) {
  if (min !== undefined) {
    return `${min} to ${max}`;
  }
  return example && element("span", {}, muted("e.g. "), example);
}
