// Who is signed in, and the tools and datasets that they have.

import { browse, request, rpc } from "./api.js";

/**
 * @typedef {object} Dataset
 * @property {string} name
 * @property {string} description
 * @property {string} kind
 * @property {boolean} writable
 * @property {boolean} default
 * @property {"up" | "down" | "unknown"} health
 * @property {{hits: number, misses: number, bytes: number}} cache
 * @property {string[]} [warnings]
 */

/**
 * @typedef {object} Tool
 * @property {string} name
 * @property {string} description
 * @property {{properties?: Record<string, {type?: string | string[]}>}} inputSchema
 */

/**
 * @typedef {object} Session
 * @property {string | null} principal It is null on a server without principals.
 * @property {boolean} admin
 * @property {Map<string, Tool>} tools
 * @property {Dataset[]} datasets
 */

/**
 * What a screen is drawn from.
 * @typedef {object} Visit
 * @property {Session} session
 * @property {URLSearchParams} parameters
 * @property {string} dataset The one in use, or blank if none is known.
 * @property {AbortSignal} signal It is aborted when the screen is left.
 */

/** @returns {Promise<Session>} */
export async function openSession() {
  const { principal, admin } = await (await request("activity?limit=0")).json();
  /** @type {{tools: Tool[]}} */
  const listed = await rpc("tools/list", {});
  const tools = new Map(listed.tools.map((tool) => [tool.name, tool]));
  const { datasets = [] } = tools.has("dataset_list") ? await browse("dataset_list", {}) : {};
  return { principal, admin, tools, datasets };
}

/**
 * @param {Session} session
 * @param {string} name
 */
export function findDataset(session, name) {
  return session.datasets.find((dataset) => dataset.name === name);
}
