// Puts linked boxes into columns. A link that passes over a column gets a gap of its own there, so
// no box overlaps another, and no link runs behind one.

/** @typedef {{from: number, to: number}} Link The indexes of two boxes. */

/**
 * A box, or a gap through which a link passes.
 * @typedef {object} Slot
 * @property {number} column
 * @property {number} y
 * @property {number} height
 * @property {Slot[]} neighbors
 */

const SPACE_AROUND_BOX = 22;
const SPACE_BETWEEN_GAPS = 7;
/** A link in one column is a little worse than one to the next, and a longer one much worse. */
const COST_BY_SPAN = [1.6, 1, 3.5, 7, 11];
/** What a pixel of the tallest column costs, in links. */
const COST_OF_HEIGHT = 0.022;
const ATTEMPTS = 40;
const SWEEPS = 12;

/**
 * @param {number[]} heights
 * @param {Link[]} links
 * @param {number} maxColumns At most five.
 * @returns The slot of each box, and the gaps of each link in its order.
 */
export function layOut(heights, links, maxColumns) {
  /** @type {Slot[]} */
  const boxes = chooseColumns(heights, links, maxColumns).map((column, index) => ({
    column,
    y: 0,
    height: heights[index],
    neighbors: [],
  }));
  const gaps = links.map(({ from, to }) => connect(boxes[from], boxes[to]));
  const slots = [...boxes, ...gaps.flat()];
  const columnCount = Math.max(...boxes.map(({ column }) => column)) + 1;
  const columns = Array.from({ length: columnCount }, (_, index) =>
    slots.filter(({ column }) => column === index),
  );

  const height = Math.max(...columns.map(heightOf));
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const column of sweep % 2 ? columns.toReversed() : columns) {
      arrange(column, height);
    }
  }
  return { boxes, gaps, columnCount, height };
}

/**
 * Improves several arbitrary choices one move at a time, and takes the best.
 * @param {number[]} heights
 * @param {Link[]} links
 * @param {number} maxColumns
 */
function chooseColumns(heights, links, maxColumns) {
  /** @param {number[]} columns */
  const costOf = (columns) => {
    const columnHeights = new Array(maxColumns).fill(0);
    for (const [index, column] of columns.entries()) {
      columnHeights[column] += heights[index] + SPACE_AROUND_BOX;
    }
    let cost = COST_OF_HEIGHT * Math.hypot(...columnHeights);
    for (const { from, to } of links) {
      cost += COST_BY_SPAN[Math.abs(columns[from] - columns[to])];
    }
    return cost;
  };

  // The seed is fixed, so that a schema always looks the same.
  let seed = 1;
  const arbitraryColumn = () => {
    seed = (seed * 48271) % 2147483647;
    return seed % maxColumns;
  };
  const attempts = Array.from({ length: ATTEMPTS }, () =>
    improve(heights.map(arbitraryColumn), maxColumns, costOf),
  );
  const [best] = attempts.sort((one, other) => costOf(one) - costOf(other));
  const used = [...new Set(best)].sort();
  return best.map((column) => used.indexOf(column));
}

/**
 * @param {number[]} start
 * @param {number} maxColumns
 * @param {(columns: number[]) => number} costOf
 */
function improve(start, maxColumns, costOf) {
  let best = start;
  let before;
  do {
    before = best;
    for (const index of start.keys()) {
      for (let column = 0; column < maxColumns; column++) {
        const moved = best.with(index, column);
        if (costOf(moved) < costOf(best)) {
          best = moved;
        }
      }
    }
  } while (best !== before);
  return best;
}

/**
 * Makes two boxes neighbors, through a new gap in each column between them, and gives those gaps.
 * @param {Slot} from
 * @param {Slot} to
 */
function connect(from, to) {
  const step = Math.sign(to.column - from.column);
  /** @type {Slot[]} */
  const gaps = [];
  for (let column = from.column + step; column !== to.column; column += step) {
    gaps.push({ column, y: 0, height: 0, neighbors: [] });
  }
  let last = from;
  for (const next of [...gaps, to]) {
    last.neighbors.push(next);
    next.neighbors.push(last);
    last = next;
  }
  return gaps;
}

/** @param {Slot} slot */
function roomOf({ height }) {
  return height > 0 ? height + SPACE_AROUND_BOX : SPACE_BETWEEN_GAPS;
}

/** @param {Slot[]} column */
function heightOf(column) {
  return column.reduce((sum, slot) => sum + roomOf(slot), 0);
}

/**
 * Moves each slot as near to the middle of its neighbors as the others leave room for.
 * @param {Slot[]} column
 * @param {number} height
 */
function arrange(column, height) {
  const wishes = column.map((slot) => {
    const middles = slot.neighbors.map((neighbor) => neighbor.y + neighbor.height / 2);
    const sum = middles.reduce((total, middle) => total + middle, 0);
    return { slot, middle: middles.length > 0 ? sum / middles.length : height };
  });
  wishes.sort((one, other) => one.middle - other.middle);
  let top = 0;
  let spare = height - heightOf(column);
  for (const { slot, middle } of wishes) {
    const room = roomOf(slot);
    const skipped = Math.min(Math.max(middle - room / 2 - top, 0), spare);
    slot.y = Math.round(top + skipped + (room - slot.height) / 2);
    top += skipped + room;
    spare -= skipped;
  }
}
