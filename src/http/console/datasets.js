// The screen Datasets: a card for each, and the schema of the chosen one.

import { browse } from "./api.js";
import { classDetails } from "./class-details.js";
import { element, fill } from "./dom.js";
import { formatBytes, formatCount, formatNumber } from "./format.js";
import { linkTo } from "./route.js";
import { dataClasses, readSchema } from "./schema.js";
import { schemaDiagram } from "./schema-diagram.js";
import { emptyState, loadingPart, missingToolState, prose, warningNotice } from "./states.js";
import { badge, button, muted, titleBar, toolbar } from "./widgets.js";

/** @typedef {import("./session.js").Visit} Visit */

/** More boxes than this make a tangle. The other classes are listed under the diagram. */
const MAX_DRAWN_CLASSES = 16;
const HEALTH_TONES = /** @type {const} */ ({ up: "good", down: "bad", unknown: "" });

/** @param {Visit} visit */
export function datasetsScreen(visit) {
  const { session } = visit;
  if (!session.tools.has("dataset_list")) {
    return [missingToolState("dataset_list")];
  }
  const cards = element("div", { class: "cards" });
  const showCards = () => {
    const hadFocus = cards.contains(document.activeElement) && document.activeElement?.id;
    fill(cards, ...session.datasets.map((dataset) => card(dataset, visit.dataset)));
    document.getElementById(hadFocus || "")?.focus();
  };
  showCards();
  const refreshing = loadingPart("Reading the datasets…", async () => {
    session.datasets = (await browse("dataset_list", {}, visit.signal)).datasets;
    showCards();
    if (session.datasets.length === 0) {
      return [emptyState("No datasets", "None is enabled that you may read.")];
    }
    if (!session.tools.has("dataset_schema")) {
      return [missingToolState("dataset_schema")];
    }
    return schemaView(visit, await readSchema({ dataset: visit.dataset }, visit.signal));
  });
  return [cards, refreshing];
}

/**
 * @param {import("./session.js").Dataset} dataset
 * @param {string} chosenName
 */
function card({ name, description, kind, writable, health, cache, warnings = [] }, chosenName) {
  const reads = cache.hits + cache.misses;
  const figures = [
    ["Cache hits", formatNumber(cache.hits)],
    ["Misses", formatNumber(cache.misses)],
    ["Hit rate", reads > 0 ? `${Math.round((100 * cache.hits) / reads)}%` : "–"],
    ["Cached", formatBytes(cache.bytes)],
  ].map(([label, value]) => element("div", {}, element("dt", {}, label), element("dd", {}, value)));
  const attributes = {
    id: `dataset-${name}`,
    class: "card dataset",
    href: linkTo("datasets", { dataset: name }),
    "aria-current": name === chosenName && "true",
  };
  return element(
    "a",
    attributes,
    titleBar(name, badge(health, HEALTH_TONES[health]), badge(kind), writable && badge("writable")),
    description && element("p", { class: "muted" }, ...prose(description)),
    ...warnings.map(warningNotice),
    element("dl", {}, ...figures),
  );
}

/**
 * @param {Visit} visit
 * @param {import("./schema.js").Schema} schema
 */
function schemaView(visit, schema) {
  const title = `Schema of ${visit.dataset}`;
  if (schema.classes.length === 0) {
    const advice = "Nothing in this dataset has a type, so there is no diagram.";
    return [titleBar(title), warningNotice(schema.warning), emptyState("No classes", advice)];
  }
  const details = element("section", { "aria-label": "Class", tabindex: -1 });
  /** @param {string} name */
  const showClass = (name) => {
    fill(
      details,
      classDetails(visit, name, () => details.scrollIntoView({ block: "nearest" })),
    );
    details.focus();
  };
  const drawn = dataClasses(schema).slice(0, MAX_DRAWN_CLASSES);
  const others = schema.classes
    .slice(drawn.length)
    .map(({ uri, label }) => button(label ?? uri, () => showClass(uri), "chip"));
  return [
    titleBar(
      title,
      muted(formatCount(schema.classes.length, "class", "classes")),
      schema.approximate && badge("from a sample"),
      schema.truncated && badge("shortened"),
    ),
    warningNotice(schema.warning),
    schema.notes && element("p", { class: "card literal" }, ...prose(schema.notes)),
    schemaDiagram(drawn, showClass),
    others.length > 0 && toolbar(muted("Not drawn"), ...others),
    details,
  ];
}
