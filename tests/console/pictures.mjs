import assert from "node:assert/strict";
import { region } from "./browser.mjs";

/** Fails if a box overlaps another, or an arrow runs through one. Gives the number of boxes. */
export async function assertUntangled(page, name) {
  const { count, tangles } = await region(page, name).evaluate(findTangles);
  assert.deepEqual(tangles, []);
  return count;
}

/** It runs in the page. */
function findTangles(picture) {
  const boxes = [...picture.querySelectorAll(".placed")];
  const origin = picture.querySelector("svg").getBoundingClientRect();
  const points = [...picture.querySelectorAll("path")].flatMap((path) =>
    Array.from({ length: 50 }, (_, at) => path.getPointAtLength((path.getTotalLength() * at) / 49)),
  );
  const rectangles = boxes.map((box) => box.getBoundingClientRect());
  const tangles = [];
  for (const [index, { left, right, top, bottom }] of rectangles.entries()) {
    const overlaps = (other) =>
      other.left < right - 1 && left + 1 < other.right && other.top < bottom && top < other.bottom;
    const covers = ({ x, y }) => overlaps(new DOMRect(origin.left + x, origin.top + y));
    if (rectangles.slice(index + 1).some(overlaps) || points.some(covers)) {
      tangles.push(boxes[index].textContent);
    }
  }
  return { count: boxes.length, tangles };
}
