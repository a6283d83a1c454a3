// Reads the N-Triples that the server writes, which are always well formed.

/** @typedef {import("./terms.js").Term} Term */
/** @typedef {import("./terms.js").Triple} Triple */

const TOKEN = /<<\(|\)>>|<([^>]*)>|_:(\S+)|"((?:[^"\\]|\\.)*)"(?:@([\w-]+)|\^\^<([^>]*)>)?/gs;

/** @type {Record<string, string>} */
const ESCAPES = { t: "\t", b: "\b", n: "\n", r: "\r", f: "\f" };

/**
 * @param {string} text
 * @returns {Triple[]}
 */
export function parseNTriples(text) {
  const lines = text.split("\n").filter((line) => line !== "");
  return lines.map((line) => readTriple(line.matchAll(TOKEN)));
}

/**
 * @param {Iterator<RegExpMatchArray>} tokens
 * @returns {Triple}
 */
function readTriple(tokens) {
  return { subject: readTerm(tokens), predicate: readTerm(tokens), object: readTerm(tokens) };
}

/**
 * @param {Iterator<RegExpMatchArray>} tokens
 * @returns {Term}
 */
function readTerm(tokens) {
  const [token, iri, label, text, language, datatype] = tokens.next().value;
  if (token === "<<(") {
    const value = readTriple(tokens);
    tokens.next();
    return { type: "triple", value };
  }
  if (iri !== undefined) {
    return { type: "uri", value: unescaped(iri) };
  }
  if (label !== undefined) {
    return { type: "bnode", value: label };
  }
  return { type: "literal", value: unescaped(text), datatype, "xml:lang": language };
}

/** @param {string} text */
function unescaped(text) {
  return text.replace(/\\(u.{4}|U.{8}|.)/g, (_, code) => {
    if (code.length === 1) {
      return ESCAPES[code] ?? code;
    }
    return String.fromCodePoint(Number.parseInt(code.slice(1), 16));
  });
}
