// Draws an entity between what points to it and what it points to. Each neighbor has a row of its
// own and each predicate is named once, so nothing overlaps however many there are.

import { element } from "./dom.js";
import { arrow, availableWidth, curveThrough, picture, placed } from "./picture.js";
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
/** @typedef {{label: HTMLElement, nodes: HTMLElement[]}} Group The edges of one predicate. */

const ROW_HEIGHT = 34;
const NODE_HEIGHT = 28;
const CENTER_HEIGHT = 52;
const CENTER_WIDTH = 170;
const LABEL_WIDTH = 164;
const MIN_NODE_WIDTH = 150;
const MAX_NODE_WIDTH = 300;
const GUTTER = 44;
const MARGIN = 20;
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
    holder.replaceChildren(drawSides(name, incoming, outgoing));
  };
  draw();
  requestAnimationFrame(() => showCenter(holder));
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

/**
 * @param {string} name
 * @param {Group[]} incoming
 * @param {Group[]} outgoing
 */
function drawSides(name, incoming, outgoing) {
  const sideCount = Math.sign(incoming.length) + Math.sign(outgoing.length);
  const roomOfSide = (availableWidth() - 2 * MARGIN - CENTER_WIDTH) / sideCount;
  const roomOfNode = Math.floor(roomOfSide - LABEL_WIDTH - 2 * GUTTER);
  const nodeWidth = Math.min(Math.max(roomOfNode, MIN_NODE_WIDTH), MAX_NODE_WIDTH);
  const sideWidth = nodeWidth + LABEL_WIDTH + 2 * GUTTER;
  const width = 2 * MARGIN + CENTER_WIDTH + sideCount * sideWidth;
  const height = Math.max(heightOf(incoming), heightOf(outgoing), CENTER_HEIGHT) + 2 * MARGIN;
  const left = MARGIN + (incoming.length > 0 ? sideWidth : 0);

  const center = placed(
    element("strong", { class: "center", title: name }, element("span", {}, name)),
    { x: left, y: (height - CENTER_HEIGHT) / 2, width: CENTER_WIDTH, height: CENTER_HEIGHT },
  );
  const before = drawSide(incoming, { x: left, y: height / 2 }, -1, nodeWidth);
  const after = drawSide(outgoing, { x: left + CENTER_WIDTH, y: height / 2 }, 1, nodeWidth);
  const arrows = [...before.arrows, ...after.arrows];
  const boxes = [...before.boxes, center, ...after.boxes];
  return picture("Neighborhood", { width, height }, arrows, boxes);
}

/**
 * Every arrow points right, from a subject to its object.
 * @param {Group[]} groups
 * @param {import("./picture.js").Point} anchor Where the side meets the center.
 * @param {number} side -1 for the left, and 1 for the right.
 * @param {number} nodeWidth
 */
function drawSide(groups, anchor, side, nodeWidth) {
  const labelNear = anchor.x + side * GUTTER;
  const labelFar = labelNear + side * LABEL_WIDTH;
  const nodeNear = labelFar + side * GUTTER;
  /** @type {(box: HTMLElement, near: number, middle: number, width: number) => HTMLElement} */
  const place = (box, near, middle, width) => {
    const x = side > 0 ? near : near - width;
    return placed(box, { x, y: middle - NODE_HEIGHT / 2, width, height: NODE_HEIGHT });
  };

  const arrows = [];
  const boxes = [];
  let top = anchor.y - heightOf(groups) / 2;
  for (const { label, nodes } of groups) {
    const y = top + (nodes.length * ROW_HEIGHT) / 2;
    boxes.push(place(label, labelNear, y, LABEL_WIDTH));
    arrows.push(arrow(curveThrough([anchor, { x: labelNear, y }]), side < 0 ? anchor : undefined));
    for (const node of nodes) {
      const end = { x: nodeNear, y: top + ROW_HEIGHT / 2 };
      const points = [{ x: labelFar, y }, { ...end, x: end.x - side * 6 }, end];
      boxes.push(place(node, nodeNear, end.y, nodeWidth));
      arrows.push(arrow(curveThrough(points), side > 0 ? end : undefined));
      top += ROW_HEIGHT;
    }
  }
  return { arrows, boxes };
}

/** @param {Group[]} groups */
function heightOf(groups) {
  return groups.flatMap(({ nodes }) => nodes).length * ROW_HEIGHT;
}

/**
 * In a narrow window the picture scrolls, and starts at the entity.
 * @param {HTMLElement} holder
 */
function showCenter(holder) {
  const frame = holder.firstElementChild;
  const center = holder.querySelector(".center");
  if (frame && center) {
    const offset = center.getBoundingClientRect().left - frame.getBoundingClientRect().left;
    frame.scrollLeft = offset - (frame.clientWidth - CENTER_WIDTH) / 2;
  }
}
