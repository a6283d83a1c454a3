// Puts linked boxes into columns. A link that passes over a column gets a gap of its own there, so
// no box overlaps another, and no link runs behind one.

/**
 * @typedef {object} Link
 * @property {number} from The index of a box.
 * @property {number} to
 * @property {number} startOffset How far below the top of its box it starts.
 * @property {number} endOffset
 */

/**
 * A box, or a gap through which a link passes.
 * @typedef {{column: number, y: number, height: number}} Slot
 */

/** @typedef {{slot: Slot, offset: number}} Port */
/** @typedef {{start: Port, end: Port}} Segment The part of a link that is in one gutter. */
/** @typedef {{column: number, rank: number}} Choice Where a box is to go. */

const SPACE_AROUND_BOX = 22;
const SPACE_BETWEEN_GAPS = 7;
const SWEEPS = 2;
const RESTARTS = 4;
const MOVES = 700;

// What spoils a layout, measured in pixels that a link goes up or down.
const COST_OF_CROSSING = 170;
const COST_OF_GAP = 330;
const COST_OF_LINK_IN_ONE_COLUMN = 110;
const COST_OF_HEIGHT = 3;

/**
 * Searches by simulated annealing. Its seed is fixed, so that a schema always looks the same.
 * @param {number[]} heights
 * @param {Link[]} links
 * @param {number} maxColumns
 * @returns The slot of each box, and the gaps of each link in its order.
 */
export function layOut(heights, links, maxColumns) {
  let seed = 1;
  const random = () => {
    seed = (seed * 48271) % 2147483647;
    return seed / 2147483647;
  };
  const anyChoice = () => ({ column: Math.floor(random() * maxColumns), rank: random() });

  let best = layoutOf(heights.map(anyChoice), heights, links);
  for (let restart = 0; restart < RESTARTS; restart++) {
    let current = best;
    for (let move = 0; move < MOVES; move++) {
      const moved = current.choices.with(Math.floor(random() * heights.length), anyChoice());
      const next = layoutOf(moved, heights, links);
      const tolerance = 5 * COST_OF_CROSSING * (1 - move / MOVES) ** 2 * -Math.log(random());
      if (next.cost < current.cost + tolerance) {
        current = next;
      }
      if (next.cost < best.cost) {
        best = next;
      }
    }
  }
  return best;
}

/**
 * @param {Choice[]} choices
 * @param {number[]} heights
 * @param {Link[]} links
 */
function layoutOf(choices, heights, links) {
  const used = [...new Set(choices.map(({ column }) => column))].sort();
  // Until the columns are arranged, `y` only gives the order in them.
  const boxes = choices.map(({ column, rank }, index) => {
    return { column: used.indexOf(column), y: rank, height: heights[index] };
  });
  const gaps = links.map(({ from, to }) => gapsBetween(boxes[from], boxes[to]));
  const segments = links.flatMap((link, index) => segmentsOf(link, boxes, gaps[index]));
  const slots = [...boxes, ...gaps.flat()].sort((one, other) => one.y - other.y);
  const columns = used.map((_, index) => slots.filter(({ column }) => column === index));

  const height = Math.max(...columns.map(heightOf));
  for (const column of columns) {
    arrange(column, height, () => height / 2);
  }
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const column of columns) {
      arrange(column, height, (slot) => levelTop(slot, segments));
    }
  }
  const cost = COST_OF_HEIGHT * height + COST_OF_GAP * gaps.flat().length + costOf(segments);
  return { choices, boxes, gaps, columnCount: columns.length, height, cost };
}

/**
 * @param {Slot} from
 * @param {Slot} to
 */
function gapsBetween(from, to) {
  const step = Math.sign(to.column - from.column);
  /** @type {Slot[]} */
  const gaps = [];
  for (let column = from.column + step; column !== to.column; column += step) {
    gaps.push({ column, y: (from.y + to.y) / 2, height: 0 });
  }
  return gaps;
}

/**
 * @param {Link} link
 * @param {Slot[]} boxes
 * @param {Slot[]} gaps
 * @returns {Segment[]}
 */
function segmentsOf({ from, to, startOffset, endOffset }, boxes, gaps) {
  const ports = [
    { slot: boxes[from], offset: startOffset },
    ...gaps.map((slot) => ({ slot, offset: 0 })),
    { slot: boxes[to], offset: endOffset },
  ];
  return ports.slice(1).map((end, index) => ({ start: ports[index], end }));
}

/** @param {Slot} slot */
function roomOf({ height }) {
  return height > 0 ? height + SPACE_AROUND_BOX : SPACE_BETWEEN_GAPS;
}

/** @param {Slot[]} column */
function heightOf(column) {
  return column.reduce((sum, slot) => sum + roomOf(slot), 0);
}

/** @param {Port} port */
function levelOf({ slot, offset }) {
  return slot.y + offset;
}

/**
 * Moves each slot as near to where it is wanted as the others leave room for.
 * @param {Slot[]} column
 * @param {number} height
 * @param {(slot: Slot) => number} wantedTop
 */
function arrange(column, height, wantedTop) {
  let top = 0;
  let spare = height - heightOf(column);
  for (const slot of column) {
    const room = roomOf(slot);
    const skipped = Math.min(Math.max(wantedTop(slot) - top, 0), spare);
    slot.y = Math.round(top + skipped + (room - slot.height) / 2);
    top += skipped + room;
    spare -= skipped;
  }
}

/**
 * The top at which a slot's links to other columns are level, on average.
 * @param {Slot} slot
 * @param {Segment[]} segments
 */
function levelTop(slot, segments) {
  let sum = 0;
  let count = 0;
  for (const { start, end } of segments) {
    if (start.slot.column !== end.slot.column && (start.slot === slot || end.slot === slot)) {
      sum += start.slot === slot ? levelOf(end) - start.offset : levelOf(start) - end.offset;
      count++;
    }
  }
  return count > 0 ? sum / count - SPACE_AROUND_BOX / 2 : 0;
}

/** @param {Segment[]} segments */
function costOf(segments) {
  let cost = 0;
  for (const [index, segment] of segments.entries()) {
    const { start, end } = segment;
    cost += Math.abs(levelOf(start) - levelOf(end));
    if (start.slot.column === end.slot.column) {
      cost += COST_OF_LINK_IN_ONE_COLUMN;
    }
    for (let earlier = 0; earlier < index; earlier++) {
      cost += cross(segment, segments[earlier]) ? COST_OF_CROSSING : 0;
    }
  }
  return cost;
}

/**
 * Two segments cross if their ends alternate around the edge of their gutter. A link in one column
 * is in the gutter on its right.
 * @param {Segment} one
 * @param {Segment} other
 */
function cross(one, other) {
  const gutter = Math.min(one.start.slot.column, one.end.slot.column);
  if (gutter !== Math.min(other.start.slot.column, other.end.slot.column)) {
    return false;
  }
  /** @param {Port} port */
  const around = (port) => (port.slot.column === gutter ? -levelOf(port) : levelOf(port));
  /** @param {Port} port */
  const side = (port) => (around(port) - around(one.start)) * (around(port) - around(one.end));
  return side(other.start) * side(other.end) < 0;
}
