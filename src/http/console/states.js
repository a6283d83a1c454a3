// What a part of a screen shows while it is loading, when it is empty, and when it has failed.

import { Failure } from "./api.js";
import { element, fill } from "./dom.js";
import { badge, button } from "./widgets.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * @param {string} text
 * @param {Child} [control]
 */
export function loadingState(text, control) {
  const spinner = element("span", { class: "spinner" });
  return element("div", { class: "state loading", role: "status" }, spinner, text, control);
}

/**
 * @param {string} title
 * @param {string} advice
 */
export function emptyState(title, advice) {
  const content = [element("strong", {}, title), element("p", {}, ...prose(advice))];
  return element("div", { class: "state", role: "status" }, ...content);
}

/** @param {string} tool */
export function missingToolState(tool) {
  const advice = `It needs the tool \`${tool}\`, which this server does not offer you.`;
  return emptyState("This is not available to you", advice);
}

/**
 * @param {unknown} error
 * @param {() => void} [retry]
 */
export function failureState(error, retry) {
  const { message, code, hint } = error instanceof Failure ? error : new Failure(String(error));
  return element(
    "div",
    { class: "notice bad", role: "alert" },
    element("p", {}, code && badge(code, "bad"), ...prose(message)),
    hint && element("p", { class: "muted" }, ...prose(hint)),
    retry && button("Try again", retry),
  );
}

/** @param {string | undefined} text */
export function warningNotice(text) {
  return text && element("div", { class: "notice" }, element("p", {}, ...prose(text)));
}

/**
 * The server's sentences have code between backticks.
 * @param {string} text
 */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? element("code", {}, part) : part));
}

/**
 * A part of a screen that shows that it is loading, and then its content or why there is none.
 * @param {string} text
 * @param {() => Promise<Child[]>} load
 */
export function loadingPart(text, load) {
  const part = element("div", { class: "stack" });
  const attempt = async () => {
    fill(part, loadingState(text));
    try {
      fill(part, ...(await load()));
    } catch (error) {
      fill(part, failureState(error, attempt));
    }
  };
  attempt();
  return part;
}
