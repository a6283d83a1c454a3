// One process runs them all, so that they share a browser.

import "./datasets.mjs";
import "./query.mjs";
import "./downloads.mjs";
import "./explore.mjs";
import "./activity.mjs";
import "./access.mjs";
import "./comfort.mjs";
