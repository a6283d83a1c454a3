// The console's only way to write: it shows the dry run, and asks.

import { callTool, Failure } from "./api.js";
import { element, fill } from "./dom.js";
import { formatNumber } from "./format.js";
import { failureState, loadingState, warningNotice } from "./states.js";
import { badge, button, frame, muted, titleBar, toolbar } from "./widgets.js";

/** @typedef {{added: string[], removed: string[]}} Statements */
/** @typedef {{dataset: string, added?: number, removed?: number, warning?: string}} Written */
/** @typedef {Written & {sample: Statements}} Trial */

/** A dry run fails with these where the write itself may still work. */
const CODES_WITHOUT_PREVIEW = ["too_large", "unsupported"];

/**
 * Gives the dry run with its buttons. It fails if the write would.
 * @param {string} tool
 * @param {object} given
 * @param {AbortSignal} signal It does not stop a write that has been confirmed.
 * @param {(changeId: string) => void} [onWritten]
 */
export async function proposeWrite(tool, given, signal, onWritten) {
  const part = element("section", { class: "stack", "aria-label": "Write", tabindex: -1 });
  /** @param {import("./dom.js").Child[]} content */
  const show = (...content) => {
    fill(part, ...content);
    part.focus();
  };
  const tryOut = () => callTool(tool, { ...given, dry_run: true }, { signal });
  const cancel = button("Cancel", () => show(warningNotice("Nothing was changed.")));
  /** @param {HTMLElement} apply */
  const choice = (apply) => element("div", { class: "proposal" }, toolbar(cancel, apply));

  /** @param {Trial} trial */
  const proposal = (trial) => [
    ...dryRunView(trial),
    choice(button("Apply", () => write(trial), "danger")),
  ];

  /** @param {Trial} [confirmed] The dry run that the user has agreed to. */
  const write = async (confirmed) => {
    show(loadingState("Writing…"));
    try {
      // The question may have stood for a long time.
      const latest = confirmed && (await tryOut());
      if (latest?.added !== confirmed?.added || latest?.removed !== confirmed?.removed) {
        show(warningNotice("The data has changed since the dry run."), ...proposal(latest));
        return;
      }
      const real = { ...given, dry_run: false, expect_removed: confirmed?.removed };
      const written = await callTool(tool, real);
      show(...writtenView(written));
      onWritten?.(written.change_id);
    } catch (error) {
      show(failureState(error));
    }
  };

  try {
    fill(part, ...proposal(await tryOut()));
  } catch (error) {
    if (!(error instanceof Failure && CODES_WITHOUT_PREVIEW.includes(error.code ?? ""))) {
      throw error;
    }
    const apply = button("Apply without a dry run", () => write(), "danger");
    fill(part, titleBar("The dry run failed"), failureState(error), choice(apply));
  }
  return part;
}

/** @param {{added?: number | null, removed?: number | null}} change */
export function countsView({ added, removed }) {
  if (typeof added !== "number" || typeof removed !== "number") {
    return null;
  }
  return element(
    "span",
    { class: "counts" },
    element("ins", { title: "Statements added" }, `+${formatNumber(added)}`),
    " ",
    element("del", { title: "Statements removed" }, `−${formatNumber(removed)}`),
  );
}

/** @param {Statements} statements */
export function statementsView({ added, removed }) {
  const lines = [
    ...removed.map((statement) => element("del", {}, `− ${statement}`)),
    ...added.map((statement) => element("ins", {}, `+ ${statement}`)),
  ];
  return lines.length > 0 && frame("Statements", element("div", { class: "diff" }, ...lines));
}

/** @param {Trial} trial */
function dryRunView(trial) {
  const { added = 0, removed = 0, sample } = trial;
  const isSample = sample.added.length + sample.removed.length < added + removed;
  const advice = `Nothing has changed yet.${isSample ? " These are some of the statements." : ""}`;
  return [
    titleBar("Dry run", badge(trial.dataset), countsView(trial), muted(advice)),
    warningNotice(trial.warning),
    statementsView(sample),
  ];
}

/** @param {Written} written */
function writtenView(written) {
  const line = element("p", {}, "The write was applied. ", countsView(written));
  return [
    element("div", { class: "notice good", role: "status" }, line),
    warningNotice(written.warning),
  ];
}
