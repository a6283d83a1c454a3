// The screen Activity, which has the recent calls and the changes.

import { callsView } from "./calls.js";
import { changesView } from "./changes.js";
import { element } from "./dom.js";
import { linkTo } from "./route.js";

/** @param {import("./session.js").Visit} visit */
export function activityScreen(visit) {
  const showsChanges = visit.parameters.get("view") === "changes";
  const tabs = element(
    "nav",
    { class: "tabs", "aria-label": "Activity" },
    tab("Calls", linkTo("activity"), !showsChanges),
    tab("Changes", linkTo("activity", { view: "changes" }), showsChanges),
  );
  return [tabs, ...(showsChanges ? changesView(visit) : callsView(visit))];
}

/**
 * @param {string} label
 * @param {string} href
 * @param {boolean} isCurrent
 */
function tab(label, href, isCurrent) {
  return element("a", { id: `tab-${label}`, href, "aria-current": isCurrent && "page" }, label);
}
