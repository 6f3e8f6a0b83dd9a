// Quantities, rounded as src/base/units.c rounds them, so that the page agrees with the terminal.

/** @param {number} value @param {string} unit */
function scaled(value, unit) {
  return `${value.toFixed(value < 9.995 ? 2 : Number(value < 99.95))} ${unit}`;
}

/** @param {number} ns @returns {string} */
export function duration(ns) {
  const seconds = Math.floor(ns / 1e9);
  const two = (/** @type {number} */ value) => String(Math.floor(value) % 60).padStart(2, "0");
  if (ns < 0) return `-${duration(-ns)}`;
  if (ns < 1e3) return `${Math.round(ns)} ns`;
  if (ns < 999500) return scaled(ns / 1e3, "us");
  if (ns < 999.5e6) return scaled(ns / 1e6, "ms");
  if (seconds < 600) return scaled(ns / 1e9, "s");
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${two(seconds)}s`;
  return `${Math.floor(seconds / 3600)}h ${two(seconds / 60)}m`;
}

/** @param {number} ns */
export function signedDuration(ns) {
  return (ns > 0 ? "+" : "") + duration(ns);
}

/** @param {number} value */
export function count(value) {
  return value.toLocaleString("en-US");
}

/** @param {number} value @param {string} noun */
export function counted(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return power ? scaled(bytes / 1024 ** power, `${" KMGT"[power]}iB`) : `${bytes} B`;
}

/**
 * Nearly all must not read as all, nor a little as none.
 * @param {number} part from 0 to 1
 */
export function share(part) {
  if (part > 0 && part < 0.0005) return "<0.1%";
  if (part > 0.99 && part < 1) return `${Math.min(part * 100, 99.9).toFixed(1)}%`;
  return `${(part * 100).toFixed(Number(part > 0 && part < 0.01))}%`;
}

/**
 * A moment, with the digits that tell it from the next.
 * @param {number} ns @param {number} step
 */
export function moment(ns, step) {
  const [scale, unit] = ns >= 1e9 ? [1e9, "s"] : [1e6, "ms"];
  const digits = Math.max(0, Math.ceil(Math.log10(scale / Math.max(step, 1)) - 1e-9));
  return `${(ns / scale).toFixed(digits)} ${unit}`;
}
