// Writes a table for a spreadsheet, in which no cell can run as a formula.
// See https://owasp.org/www-community/attacks/CSV_Injection.

import { XSD } from "./prefixes.js";
import { termsOf } from "./terms.js";

/** @typedef {import("./terms.js").Term} Term */

/** Without it, Excel does not read the file as UTF-8. */
const BYTE_ORDER_MARK = "\uFEFF";
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const NUMERIC_TYPE = /^(decimal|double|float|\w*integer|(unsigned)?(long|int|short|byte))$/i;
const FORMULA_START = /^([\t\r\n]|[\s\p{C}]*[=+\-@])/u;
/** A spreadsheet that splits at semicolons or tabs starts a cell there, whatever the quotes. */
const FORMULA_AFTER_SEPARATOR = /([;\t\r\n])(?=[ "]*[=+\-@＝＋－＠])/g;

/** @param {{columns: string[], rows: (Term | undefined)[][]}} table */
export function spreadsheetCsv({ columns, rows }) {
  const lines = [columns.map(textCell), ...rows.map((row) => row.map(cell))];
  return BYTE_ORDER_MARK + lines.map((cells) => `${cells.join(",")}\r\n`).join("");
}

/** @param {Term | undefined} term */
function cell(term) {
  if (term === undefined) {
    return "";
  }
  return isNumber(term) ? textOf(term) : textCell(textOf(term));
}

/**
 * The datatype alone is not enough, since data may give any text a numeric one.
 * @param {Term} term
 */
function isNumber(term) {
  if (term.type !== "literal" || !term.datatype?.startsWith(XSD)) {
    return false;
  }
  return NUMERIC_TYPE.test(term.datatype.slice(XSD.length)) && NUMBER.test(term.value);
}

/**
 * @param {Term} term
 * @returns {string}
 */
function textOf(term) {
  if (term.type === "triple") {
    return `<<( ${termsOf(term.value).map(textOf).join(" ")} )>>`;
  }
  return term.type === "bnode" ? `_:${term.value}` : term.value;
}

/** @param {string} text */
function textCell(text) {
  // Normalising turns the full-width signs into the plain ones.
  const mark = FORMULA_START.test(text.normalize("NFKC")) ? "'" : "";
  return `"${mark}${text.replace(FORMULA_AFTER_SEPARATOR, "$1'").replaceAll('"', '""')}"`;
}
