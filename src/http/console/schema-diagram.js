// Draws classes as boxes of properties. An arrow starts at its property's row, so it needs no
// label that could cover another.

import { element } from "./dom.js";
import { formatNumber } from "./format.js";
import { arrow, availableWidth, curveThrough, picture, placed } from "./picture.js";
import { localName } from "./prefixes.js";
import { layOut } from "./schema-layout.js";
import { muted, stack } from "./widgets.js";

/** @typedef {import("./schema.js").SchemaClass} SchemaClass */
/** @typedef {import("./picture.js").Rectangle} Rectangle */
/** @typedef {{name: string, types: string[], targets: number[], isSubclass?: boolean}} Row */

// datasets.css has the same two heights.
const TITLE_HEIGHT = 34;
const ROW_HEIGHT = 20;
const BOX_PADDING = 10;
const BOX_WIDTH = 236;
const MIN_GUTTER = 64;
const MAX_GUTTER = 130;
const MARGIN = 36;
const MAX_ROWS = 9;
/** More arrows than this cannot be followed, and would take long to lay out. */
const MAX_ARROWS = 40;

/**
 * @param {SchemaClass[]} classes
 * @param {(name: string) => void} onChoose
 */
export function schemaDiagram(classes, onChoose) {
  const rows = classes.map((one) => rowsOf(one, classes));
  const allLinks = rows.flatMap(linksOf);
  const links = thinnedOut(allLinks);
  const heights = rows.map(({ length }) => TITLE_HEIGHT + length * ROW_HEIGHT + BOX_PADDING);
  const room = availableWidth() - 2 * MARGIN;
  const fitting = Math.floor((room + MIN_GUTTER) / (BOX_WIDTH + MIN_GUTTER));
  const layout = layOut(heights, links, Math.min(Math.max(fitting, 1), 5));

  const spareWidth = room - layout.columnCount * BOX_WIDTH;
  const evenGutter = Math.floor(spareWidth / Math.max(layout.columnCount - 1, 1));
  const gutter = Math.min(Math.max(evenGutter, MIN_GUTTER), MAX_GUTTER);
  /** @param {import("./schema-layout.js").Slot} slot */
  const rectangleOf = ({ column, y, height }) => {
    return { x: MARGIN + column * (BOX_WIDTH + gutter), y: y + 8, width: BOX_WIDTH, height };
  };
  const rectangles = layout.boxes.map(rectangleOf);

  const arrows = links.map((link, index) => {
    const gaps = layout.gaps[index].map(rectangleOf);
    const view = linkArrow(link, rectangles[link.from], gaps, rectangles[link.to]);
    view.classList.toggle("dashed", link.isSubclass === true);
    return view;
  });
  /** @param {number} [box] */
  const emphasize = (box) => {
    for (const [index, { from, to }] of links.entries()) {
      arrows[index].classList.toggle("strong", from === box || to === box);
    }
  };
  const boxes = classes.map((one, index) => {
    const listeners = {
      click: () => onChoose(one.uri),
      pointerenter: () => emphasize(index),
      focus: () => emphasize(index),
      pointerleave: () => emphasize(),
      blur: () => emphasize(),
    };
    const box = element(
      "button",
      { class: "class", ...listeners },
      ...boxContent(one, rows[index]),
    );
    return placed(box, rectangles[index]);
  });
  const width = 2 * MARGIN + layout.columnCount * (BOX_WIDTH + gutter) - gutter;
  return stack(
    picture("Schema diagram", { width, height: layout.height + 16 }, arrows, boxes),
    links.length < allLinks.length &&
      muted(`Only ${links.length} of the ${allLinks.length} links have an arrow.`),
  );
}

/**
 * Links to drawn classes come first, and are the last to give way.
 * @param {SchemaClass} one
 * @param {SchemaClass[]} classes
 * @returns {Row[]}
 */
function rowsOf({ subClassOf = [], properties = [] }, classes) {
  /** @param {string[]} types */
  const drawn = (types) => classes.flatMap(({ uri }, index) => (types.includes(uri) ? index : []));
  /** @type {Row[]} */
  const rows = properties.map(({ uri, label, types = [] }) => {
    return { name: label ?? localName(uri), types, targets: drawn(types) };
  });
  rows.sort((one, other) => Math.sign(other.targets.length) - Math.sign(one.targets.length));
  if (subClassOf.length > 0) {
    const targets = drawn(subClassOf);
    rows.unshift({ name: "subclass of", types: subClassOf, targets, isSubclass: true });
  }
  if (rows.length <= MAX_ROWS + 1) {
    return rows;
  }
  const rest = { name: `${rows.length - MAX_ROWS} more…`, types: [], targets: [] };
  return [...rows.slice(0, MAX_ROWS), rest];
}

/**
 * A class's link to itself gets no arrow, since its row says as much.
 * @param {Row[]} rows
 * @param {number} from
 */
function linksOf(rows, from) {
  return rows.flatMap(({ targets, isSubclass }, index) => {
    const startOffset = TITLE_HEIGHT + BOX_PADDING / 2 + (index + 0.5) * ROW_HEIGHT;
    const others = targets.filter((to) => to !== from);
    return others.map((to) => ({ from, to, startOffset, endOffset: TITLE_HEIGHT / 2, isSubclass }));
  });
}

/**
 * Of too many links, it keeps one between any two classes, and those of the largest classes.
 * @param {ReturnType<typeof linksOf>} links
 */
function thinnedOut(links) {
  if (links.length <= MAX_ARROWS) {
    return links;
  }
  const byPair = Map.groupBy(links, ({ from, to }) => `${from} ${to}`);
  return Array.from(byPair.values(), ([first]) => first).slice(0, MAX_ARROWS);
}

/**
 * @param {SchemaClass} one
 * @param {Row[]} rows
 */
function boxContent({ uri, label, instances }, rows) {
  const title = element(
    "span",
    { class: "title", title: uri },
    element("strong", {}, label ?? localName(uri).replaceAll("_", " ")),
    element("span", {}, formatNumber(instances)),
  );
  const lines = rows.map(({ name, types, targets }) =>
    element(
      "span",
      { class: targets.length > 0 ? "row link" : "row", title: `${name} ${types.join(", ")}` },
      element("span", {}, name),
      element("span", {}, types.map(localName).join(", ")),
    ),
  );
  return [title, ...lines];
}

/**
 * @param {import("./schema-layout.js").Link} link
 * @param {Rectangle} from
 * @param {Rectangle[]} gaps
 * @param {Rectangle} to
 */
function linkArrow({ startOffset, endOffset }, from, gaps, to) {
  const startY = from.y + startOffset;
  const endY = to.y + endOffset;
  if (from.x === to.x) {
    const x = from.x + from.width;
    const bend = x + Math.min(24 + Math.abs(endY - startY) / 10, MARGIN + 8);
    const path = `M${x},${startY}C${bend},${startY} ${bend},${endY} ${x + 6},${endY}`;
    return arrow(path, { x, y: endY }, -1);
  }
  const direction = Math.sign(to.x - from.x);
  /** @param {Rectangle} rectangle */
  const entry = ({ x, width }) => (direction > 0 ? x : x + width);
  /** @param {Rectangle} rectangle */
  const exit = ({ x, width }) => (direction > 0 ? x + width : x);
  const tip = { x: entry(to), y: endY };
  const points = [
    { x: exit(from), y: startY },
    ...gaps.flatMap((gap) => [entry(gap), exit(gap)].map((x) => ({ x, y: gap.y }))),
    { x: tip.x - 6 * direction, y: endY },
  ];
  return arrow(curveThrough(points), tip, direction);
}
