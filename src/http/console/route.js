// The state of a screen is in the URL's fragment, which a browser sends to no server.

/** @typedef {Record<string, string | undefined>} RouteParameters */

export function currentRoute() {
  const [, screen = "", query = ""] = location.hash.match(/^#\/([a-z]*)\??(.*)$/) ?? [];
  return { screen, parameters: new URLSearchParams(query) };
}

/**
 * A blank parameter is left out.
 * @param {string} screen
 * @param {RouteParameters} [parameters]
 */
export function linkTo(screen, parameters = {}) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) {
    if (value) {
      query.set(name, value);
    }
  }
  return query.size > 0 ? `#/${screen}?${query}` : `#/${screen}`;
}

/**
 * @param {string} screen
 * @param {RouteParameters} parameters
 */
export function goTo(screen, parameters) {
  const link = linkTo(screen, parameters);
  if (link === location.hash) {
    dispatchEvent(new HashChangeEvent("hashchange"));
  } else {
    location.hash = link;
  }
}

/**
 * Makes the URL match a screen that has changed itself.
 * @param {string} screen
 * @param {RouteParameters} parameters
 */
export function updateRoute(screen, parameters) {
  history.replaceState(null, "", linkTo(screen, parameters));
}
