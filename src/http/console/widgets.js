// The controls and containers that several screens use.

import { element } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * @param {string} label
 * @param {() => void} action
 * @param {string} [style]
 */
export function button(label, action, style) {
  return element("button", { type: "button", class: style, click: () => action() }, label);
}

/** @param {string} label */
export function submitButton(label) {
  return element("button", { type: "submit", class: "primary" }, label);
}

/**
 * @param {string} label
 * @param {string} href
 */
export function linkButton(label, href) {
  return element("a", { class: "button", href }, label);
}

/**
 * @param {string} style
 * @param {() => void} action
 * @param {Child[]} children
 */
export function form(style, action, ...children) {
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    action();
  };
  return element("form", { class: style, submit }, ...children);
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export function field(label, control) {
  control.setAttribute("aria-label", label);
  return element("label", { class: "field" }, element("span", {}, label), control);
}

/**
 * A value that is not among the options is added to them, since a link may name anything.
 * @param {string[]} values
 * @param {string} chosen
 * @param {string} [blankLabel] What the option with a blank value is called.
 */
export function select(values, chosen, blankLabel) {
  const options = [...new Set([...values, chosen])].map((value) =>
    element("option", { value, selected: value === chosen }, value || blankLabel),
  );
  return element("select", {}, ...options);
}

/** @param {import("./session.js").Visit} visit */
export function datasetSelect({ session, dataset }) {
  const names = session.datasets.map(({ name }) => name);
  const control = select(names, dataset, "The default");
  control.id = "dataset";
  return control;
}

/**
 * @param {string} label
 * @param {HTMLInputElement} input
 */
export function checkbox(label, input) {
  input.type = "checkbox";
  return element("label", { class: "checkbox" }, input, label);
}

/**
 * @param {string} text
 * @param {"" | "good" | "bad"} [tone]
 */
export function badge(text, tone = "") {
  return element("span", { class: `badge ${tone}` }, text);
}

/** @param {Child[]} children */
export function toolbar(...children) {
  return element("div", { class: "toolbar" }, ...children);
}

/** @param {Child[]} children */
export function stack(...children) {
  return element("div", { class: "stack" }, ...children);
}

/**
 * A title, with details or controls after it.
 * @param {string} title
 * @param {Child[]} children
 */
export function titleBar(title, ...children) {
  return element("div", { class: "title-bar" }, element("h2", {}, title), ...children);
}

/** @param {Child[]} children */
export function muted(...children) {
  return element("span", { class: "muted" }, ...children);
}

/**
 * A frame that scrolls by itself, also by keyboard, so that the page never scrolls sideways.
 * @param {string} label
 * @param {Child} content
 */
export function frame(label, content) {
  const attributes = { class: "frame", role: "region", "aria-label": label, tabindex: 0 };
  return element("div", attributes, content);
}

/**
 * @param {string} label
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
export function table(label, headings, rows) {
  const head = element("tr", {}, ...headings.map((text) => element("th", { scope: "col" }, text)));
  const body = element("tbody");
  for (const cells of rows) {
    body.append(element("tr", {}, ...cells.map((cell) => element("td", {}, cell))));
  }
  return frame(label, element("table", {}, element("thead", {}, head), body));
}
