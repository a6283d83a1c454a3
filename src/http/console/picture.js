// What the schema's diagram and the neighborhood share: boxes of HTML over arrows of SVG. So text
// is cut by the stylesheet, and boxes take the focus like any link or button.

import { element, svgElement } from "./dom.js";
import { frame } from "./widgets.js";

/** @typedef {{x: number, y: number}} Point */
/** @typedef {Point & {width: number, height: number}} Rectangle */

const ARROWHEAD_LENGTH = 7;

/**
 * @param {string} label
 * @param {{width: number, height: number}} size
 * @param {SVGElement[]} arrows
 * @param {HTMLElement[]} boxes
 */
export function picture(label, { width, height }, arrows, boxes) {
  const lines = svgElement("svg", { width, height, "aria-hidden": "true" }, ...arrows);
  const view = frame(label, element("div", { class: "picture" }, lines, ...boxes));
  view.classList.add("canvas");
  return view;
}

/** The width that a picture can have without scrolling. */
export function availableWidth() {
  return (document.querySelector("main > div")?.clientWidth ?? 0) - 2;
}

/**
 * @template {HTMLElement} Box
 * @param {Box} box
 * @param {Rectangle} rectangle
 */
export function placed(box, { x, y, width, height }) {
  box.classList.add("placed");
  box.style.translate = `${x}px ${y}px`;
  box.style.width = `${width}px`;
  box.style.height = `${height}px`;
  return box;
}

/**
 * A path through the points, which is level at each of them.
 * @param {Point[]} points
 */
export function curveThrough([start, ...rest]) {
  let path = `M${start.x},${start.y}`;
  let last = start;
  for (const { x, y } of rest) {
    const middle = (last.x + x) / 2;
    path += `C${middle},${last.y} ${middle},${y} ${x},${y}`;
    last = { x, y };
  }
  return path;
}

/**
 * @param {string} path
 * @param {Point} [tip] Without it, the line has no head.
 * @param {number} [direction] 1 if the head points right, and -1 if left.
 */
export function arrow(path, tip, direction = 1) {
  const back = -direction * ARROWHEAD_LENGTH;
  const head = tip && svgElement("path", { class: "head", d: `M${tip.x},${tip.y}l${back},-4v8z` });
  return svgElement("g", { class: "arrow" }, svgElement("path", { d: path }), head);
}
