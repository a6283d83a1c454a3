// A dataset's changes, each with its statements and a revert.

import { browse } from "./api.js";
import { element, fill } from "./dom.js";
import { formatTime } from "./format.js";
import { goTo } from "./route.js";
import { findDataset } from "./session.js";
import { emptyState, failureState, loadingPart, warningNotice } from "./states.js";
import { badge, button, datasetSelect, field, muted, stack, toolbar } from "./widgets.js";
import { countsView, proposeWrite, statementsView } from "./write.js";

/** @typedef {import("./session.js").Visit} Visit */

/**
 * @typedef {object} Change
 * @property {string} id
 * @property {string} time
 * @property {string | null} principal It is null for a caller who may only read.
 * @property {string} tool
 * @property {number | null} added
 * @property {number | null} removed
 * @property {boolean} revertible
 * @property {string} [reason]
 * @property {string} [reverts]
 */

const STATEMENTS_IN_PAGE = 200;

/** @param {Visit} visit */
export function changesView(visit) {
  if (!visit.session.tools.has("change_list")) {
    const advice =
      "This needs a dataset with `history`, and the tool `change_list`. " +
      "This server does not offer you both.";
    return [emptyState("No history", advice)];
  }
  const dataset = datasetSelect(visit);
  const reload = () => goTo("activity", { view: "changes", dataset: dataset.value });
  dataset.addEventListener("change", reload);

  const list = element("div", { class: "list" });
  /** @param {string} id */
  const showRevert = (id) => {
    const given = { dataset: visit.dataset, change_id: id, limit: 1 };
    browse("change_list", given).then(
      ({ changes }) => list.prepend(changeView(visit, changes[0], showRevert)),
      (error) => list.prepend(failureState(error)),
    );
  };
  const pages = pagedList(visit, {}, "Older changes", (page) => {
    /** @type {Change[]} */
    const changes = page.changes;
    list.append(...changes.map((change) => changeView(visit, change, showRevert)));
    return !list.hasChildNodes() && emptyState("No changes", "No write is in its history.");
  });
  return [toolbar(field("Dataset", dataset), button("Refresh", reload)), list, pages];
}

/**
 * Shows the first page of `change_list`, and a button for the next one while there is more.
 * @param {Visit} visit
 * @param {{change_id?: string, limit?: number, offset?: number}} given
 * @param {string} moreLabel
 * @param {(page: Awaited<ReturnType<typeof browse>>) => import("./dom.js").Child} pageView
 * @returns {HTMLElement}
 */
function pagedList(visit, given, moreLabel, pageView) {
  return loadingPart("Reading the history…", async () => {
    const page = await browse("change_list", { dataset: visit.dataset, ...given }, visit.signal);
    const showMore = () => {
      more.replaceWith(
        pagedList(visit, { ...given, offset: page.next_offset }, moreLabel, pageView),
      );
    };
    const more = toolbar(button(moreLabel, showMore));
    return [pageView(page), page.has_more && more];
  });
}

/**
 * @param {Visit} visit
 * @param {Change} change
 * @param {(changeId: string) => void} onReverted
 */
function changeView(visit, change, onReverted) {
  const summary = element(
    "summary",
    {},
    element("time", { datetime: change.time, title: change.time }, formatTime(change.time)),
    change.principal !== null && element("strong", {}, change.principal),
    element("span", { class: "name" }, change.tool),
    countsView(change),
    change.reverts && badge(`reverts ${change.reverts}`),
    !change.revertible && badge("not revertible"),
    element("span", { class: "muted name actions" }, change.id),
  );
  const view = element("details", {}, summary);
  const showContent = () => {
    const given = { change_id: change.id, limit: STATEMENTS_IN_PAGE };
    const statements = pagedList(visit, given, "More statements", (page) =>
      stack(warningNotice(page.warning), statementsView(page.statements)),
    );
    view.append(stack(statements, revertControl(visit, change, onReverted)));
  };
  view.addEventListener("toggle", showContent, { once: true });
  return view;
}

/**
 * @param {Visit} visit
 * @param {Change} change
 * @param {(changeId: string) => void} onReverted
 */
function revertControl({ session, dataset, signal }, change, onReverted) {
  if (!change.revertible) {
    return warningNotice(change.reason);
  }
  if (!session.tools.has("change_revert") || findDataset(session, dataset)?.writable === false) {
    return muted("A revert needs the right to write this dataset, and the tool change_revert.");
  }
  const proposal = element("div");
  const given = { dataset, change_id: change.id };
  const load = async () => [await proposeWrite("change_revert", given, signal, onReverted)];
  const propose = () => fill(proposal, loadingPart("Trying the revert…", load));
  return stack(toolbar(button("Revert…", propose)), proposal);
}
