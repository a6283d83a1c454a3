// A text area over a highlighted copy of its text. The browser does all the editing, so undo,
// input methods and screen readers work as they do anywhere.

import { element } from "./dom.js";
import { tokenize } from "./sparql.js";

/** @typedef {ReturnType<typeof createEditor>} Editor */

/**
 * @param {string} label
 * @param {string} text
 */
export function createEditor(label, text) {
  const copy = element("div", { class: "highlighted", "aria-hidden": "true" });
  const input = element("textarea", {
    "aria-label": label,
    spellcheck: "false",
    autocapitalize: "off",
    autocomplete: "off",
  });

  /** @param {number} [faultOffset] */
  const highlight = (faultOffset) => {
    copy.replaceChildren(highlightedLines(input.value, faultOffset));
    input.setAttribute("aria-invalid", String(faultOffset !== undefined));
  };
  input.value = text;
  input.addEventListener("input", () => highlight());
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      input.form?.requestSubmit();
    }
  });
  highlight();

  return {
    view: element("div", { class: "editor" }, element("div", {}, copy, input)),
    input,
    /**
     * Marks a place and puts the caret there. Both numbers start at 1, and count characters.
     * @param {number} line
     * @param {number} column
     */
    markFault(line, column) {
      const lines = input.value.split("\n");
      const start = [...(lines[line - 1] ?? "")].slice(0, column - 1).join("");
      const offset = [...lines.slice(0, line - 1), start].join("\n").length;
      // A fault at the end has no token of its own, so the last one is marked.
      highlight(Math.min(offset, input.value.trimEnd().length - 1));
      input.focus();
      input.setSelectionRange(offset, offset);
      copy.querySelector(".fault")?.scrollIntoView({ block: "nearest" });
    },
    clearFault: () => highlight(),
  };
}

/**
 * @param {string} text
 * @param {number} [faultOffset]
 */
function highlightedLines(text, faultOffset = -1) {
  const lines = new DocumentFragment();
  let line = lines.appendChild(element("div"));
  for (const token of tokenize(text)) {
    const isFault = token.start <= faultOffset && faultOffset < token.start + token.text.length;
    const style = isFault ? `${token.kind} fault` : token.kind;
    for (const [index, piece] of token.text.split("\n").entries()) {
      if (index > 0) {
        line = lines.appendChild(element("div"));
      }
      line.append(element("span", { class: style }, piece));
    }
  }
  return lines;
}
