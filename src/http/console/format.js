// Numbers, sizes and times, as the screens show them.

/** @param {number} value */
export function formatNumber(value) {
  return value.toLocaleString("en");
}

/**
 * @param {number} count
 * @param {string} noun
 * @param {string} [plural]
 */
export function formatCount(count, noun, plural = `${noun}s`) {
  return `${formatNumber(count)} ${count === 1 ? noun : plural}`;
}

/** @param {number} bytes */
export function formatBytes(bytes) {
  if (bytes < 1e3) {
    return `${bytes} B`;
  }
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** @param {number} milliseconds */
export function formatDuration(milliseconds) {
  if (milliseconds >= 1e3) {
    return `${(milliseconds / 1e3).toFixed(1)} s`;
  }
  return `${milliseconds.toFixed(milliseconds < 10 ? 1 : 0)} ms`;
}

/**
 * The local time, with the date unless that is today.
 * @param {string} timestamp
 */
export function formatTime(timestamp) {
  const time = new Date(timestamp);
  const isToday = time.toDateString() === new Date().toDateString();
  const dateStyle = isToday ? undefined : "medium";
  return time.toLocaleString(undefined, { dateStyle, timeStyle: "medium", hourCycle: "h23" });
}
