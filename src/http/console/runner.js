// The part under an editor, which shows how its latest call is going and what it gave.

import { Failure } from "./api.js";
import { element, fill } from "./dom.js";
import { emptyState, failureState, loadingState } from "./states.js";
import { button } from "./widgets.js";

/**
 * @param {import("./editor.js").Editor} editor
 * @param {AbortSignal} leaving
 */
export function createRunner(editor, leaving) {
  const advice = "Press `Ctrl+Enter` in the editor. A write shows its dry run first.";
  const idle = emptyState("Nothing has run yet", advice);
  const view = element("div", { class: "stack" }, idle);
  let running = new AbortController();
  let lastText = "";

  const clear = () => {
    running.abort();
    fill(view, idle);
  };

  /** Rows may stay while their query is edited, but Apply must write what the editor shows. */
  const withdrawStaleProposal = () => {
    if (editor.input.value !== lastText && view.querySelector(".proposal")) {
      clear();
    }
  };
  editor.input.addEventListener("input", withdrawStaleProposal);

  /** Closing its connection is what cancels a call. */
  const stop = () => {
    running.abort();
    fill(view, emptyState("Stopped", "The call was cancelled."));
    editor.input.focus();
  };

  /** @param {(signal: AbortSignal) => Promise<import("./dom.js").Child[]>} call */
  const run = async (call) => {
    running.abort();
    running = new AbortController();
    const signal = AbortSignal.any([running.signal, leaving]);
    lastText = editor.input.value;
    editor.clearFault();
    fill(view, loadingState("Running…", button("Stop", stop)));
    try {
      const content = await call(signal);
      signal.throwIfAborted();
      fill(view, ...content);
      withdrawStaleProposal();
    } catch (error) {
      if (signal.aborted) {
        return;
      }
      fill(view, failureState(error));
      if (error instanceof Failure && error.line) {
        editor.markFault(error.line, error.column ?? 1);
      }
    }
  };
  return { view, run, clear };
}
