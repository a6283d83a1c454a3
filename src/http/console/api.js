// Every request to the server. The URLs are relative, so they hold under a proxy's path prefix.

const TOKEN_KEY = "sparqlmux-token";

/** Dispatches `refused` when the server does not take the token. */
export const tokenEvents = new EventTarget();

/** A request or a tool call that failed. */
export class Failure extends Error {
  /**
   * @param {string} message
   * @param {{code?: string, hint?: string, line?: number, column?: number}} [details]
   */
  constructor(message, details = {}) {
    super(message);
    this.code = details.code;
    this.hint = details.hint;
    this.line = details.line;
    this.column = details.column;
  }
}

/** @param {string | null} token */
export function setToken(token) {
  if (token === null) {
    sessionStorage.removeItem(TOKEN_KEY);
  } else {
    sessionStorage.setItem(TOKEN_KEY, token);
  }
}

export function hasToken() {
  return sessionStorage.getItem(TOKEN_KEY) !== null;
}

/**
 * Sends a request with the token. It fails unless the status is one of success.
 * @param {string} url
 * @param {RequestInit} [options]
 */
export async function request(url, options = {}) {
  const headers = new Headers(options.headers);
  if (hasToken()) {
    headers.set("Authorization", `Bearer ${sessionStorage.getItem(TOKEN_KEY)}`);
  }
  const response = await fetch(url, { ...options, headers }).catch(() => {
    throw new Failure("The server did not answer.", { hint: "Check that it is running." });
  });
  if (response.ok) {
    return response;
  }
  // A proxy's refusal is not JSON.
  const details = await response.json().catch(() => ({}));
  const message = details.error ?? `The server answered with HTTP ${response.status}.`;
  if (response.status === 401) {
    tokenEvents.dispatchEvent(new CustomEvent("refused", { detail: message }));
    throw new Failure(message, { code: "unauthorized" });
  }
  throw new Failure(message, details);
}

/**
 * @param {string} method
 * @param {object} params
 * @param {{signal?: AbortSignal, headers?: Record<string, string>}} [options]
 */
export async function rpc(method, params, { signal, headers } = {}) {
  const response = await request("mcp", {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      Accept: "application/json, text/event-stream",
      ...headers,
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
    signal,
  });
  const { result, error } = await response.json();
  if (error) {
    throw new Failure(error.message);
  }
  return result;
}

/**
 * Calls a tool as an agent does, and gives its result.
 * @param {string} name
 * @param {object} given Its arguments.
 * @param {Parameters<typeof rpc>[2]} [options]
 */
export async function callTool(name, given, options) {
  const { structuredContent } = await rpc("tools/call", { name, arguments: given }, options);
  if (!structuredContent.success) {
    throw new Failure(structuredContent.error, structuredContent);
  }
  return structuredContent;
}

/**
 * Calls a tool to fill a screen. The call is marked, so that it does not bury the agents' calls,
 * and it asks for the largest budget, since the smaller defaults are there to spare a model.
 * @param {string} name
 * @param {object} given
 * @param {AbortSignal} [signal]
 */
export function browse(name, given, signal) {
  const headers = { "Sparqlmux-Browsing": "true" };
  return callTool(name, { ...given, maxBytes: 2 ** 30 }, { signal, headers });
}
