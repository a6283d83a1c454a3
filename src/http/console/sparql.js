// Splits SPARQL into tokens, for highlighting and to tell a query's form. The server parses it.

const TOKEN_PATTERNS = {
  space: /\s+/u,
  comment: /#.*/u,
  string: /"""[\s\S]*?"""|'''[\s\S]*?'''|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?/u,
  iri: /<[^<>"{}|^`\s]*>/u,
  variable: /[?$][\p{L}\p{N}_]+/u,
  number: /\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/u,
  language: /@[a-zA-Z][\w-]*/u,
  prefixed: /(?:[\p{L}_][\p{L}\p{N}_.-]{0,99})?:(?:\.*(?:[\p{L}\p{N}_:%-]|\\.))*/u,
  keyword: /\p{L}[\p{L}\p{N}_]*/u,
  punctuation: /[\s\S]/u,
};
const KINDS = Object.keys(TOKEN_PATTERNS);
const ALTERNATIVES = Object.values(TOKEN_PATTERNS).map(({ source }) => `(${source})`);
const TOKEN = new RegExp(ALTERNATIVES.join("|"), "gu");

const PROLOGUE_KEYWORD = /^(PREFIX|BASE|VERSION)$/i;
const GRAPH_KEYWORD = /^(CONSTRUCT|DESCRIBE)$/i;
const UPDATE_KEYWORD = /^(INSERT|DELETE|WITH|LOAD|CLEAR|CREATE|DROP|COPY|MOVE|ADD)$/i;

/**
 * Every character is in exactly one token.
 * @param {string} text
 */
export function tokenize(text) {
  return Array.from(text.matchAll(TOKEN), (match) => ({
    kind: KINDS[match.slice(1).findIndex((group) => group !== undefined)],
    text: match[0],
    start: match.index,
  }));
}

/**
 * The text after its declarations and comments.
 * @param {string} text
 */
export function withoutPrologue(text) {
  return text.slice(firstKeyword(text)?.start);
}

/**
 * @param {string} text
 * @returns {"update" | "graph" | "table"}
 */
export function formOf(text) {
  const keyword = firstKeyword(text)?.text ?? "";
  if (UPDATE_KEYWORD.test(keyword)) {
    return "update";
  }
  return GRAPH_KEYWORD.test(keyword) ? "graph" : "table";
}

/** @param {string} text */
function firstKeyword(text) {
  return tokenize(text).find(
    (token) => token.kind === "keyword" && !PROLOGUE_KEYWORD.test(token.text),
  );
}
