// Draws an entity with its neighbors. Each has a row of its own and each predicate is named once,
// so nothing overlaps however many there are.

import { element } from "./dom.js";
import { arrow, availableWidth, curveThrough, picture, placed } from "./picture.js";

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
const INDENT = 28;

/**
 * @param {string} name
 * @param {Group[]} incoming
 * @param {Group[]} outgoing
 */
export function drawNeighborhood(name, incoming, outgoing) {
  const center = element("strong", { class: "center", title: name }, element("span", {}, name));
  const sideCount = Math.sign(incoming.length) + Math.sign(outgoing.length);
  const roomOfSide = (availableWidth() - 2 * MARGIN - CENTER_WIDTH) / sideCount;
  const nodeWidth = Math.min(Math.floor(roomOfSide - LABEL_WIDTH - 2 * GUTTER), MAX_NODE_WIDTH);
  if (nodeWidth < MIN_NODE_WIDTH) {
    return drawTree(center, incoming, outgoing);
  }
  const sideWidth = nodeWidth + LABEL_WIDTH + 2 * GUTTER;
  const width = 2 * MARGIN + CENTER_WIDTH + sideCount * sideWidth;
  const height = Math.max(heightOf(incoming), heightOf(outgoing), CENTER_HEIGHT) + 2 * MARGIN;
  const x = MARGIN + (incoming.length > 0 ? sideWidth : 0);
  placed(center, {
    x,
    y: (height - CENTER_HEIGHT) / 2,
    width: CENTER_WIDTH,
    height: CENTER_HEIGHT,
  });

  const before = drawSide(incoming, { x, y: height / 2 }, -1, nodeWidth);
  const after = drawSide(outgoing, { x: x + CENTER_WIDTH, y: height / 2 }, 1, nodeWidth);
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
 * For a narrow window, where everything hangs below the entity.
 * @param {HTMLElement} center
 * @param {Group[]} incoming
 * @param {Group[]} outgoing
 */
function drawTree(center, incoming, outgoing) {
  const width = Math.min(availableWidth(), 2 * MAX_NODE_WIDTH);
  const rectangle = { x: MARGIN, y: MARGIN, width: width - 2 * MARGIN, height: CENTER_HEIGHT };
  const boxes = [placed(center, rectangle)];
  /** @type {SVGElement[]} */
  const arrows = [];
  let bottom = MARGIN + CENTER_HEIGHT;

  /** @type {(box: HTMLElement, depth: number, parentBottom: number) => void} */
  const hang = (box, depth, parentBottom) => {
    const x = MARGIN + depth * INDENT;
    bottom += ROW_HEIGHT;
    const y = bottom - NODE_HEIGHT;
    boxes.push(placed(box, { x, y, width: width - MARGIN - x, height: NODE_HEIGHT }));
    arrows.push(arrow(`M${x - INDENT / 2},${parentBottom}V${y + NODE_HEIGHT / 2}H${x}`));
  };
  for (const group of [...outgoing, ...incoming]) {
    if (incoming.includes(group)) {
      group.label.textContent = `is ${group.label.textContent} of`;
    }
    hang(group.label, 1, MARGIN + CENTER_HEIGHT);
    const labelBottom = bottom;
    for (const node of group.nodes) {
      hang(node, 2, labelBottom);
    }
  }
  return picture("Neighborhood", { width, height: bottom + MARGIN }, arrows, boxes);
}
