// Slot N counts durations from 2^N microseconds to twice that. The first and last are open-ended.
import { make } from "./dom.js";
import { count, duration } from "./units.js";

/** @param {number[]} counts @param {number} slot */
function slotLabel(counts, slot) {
  const from = duration(2 ** slot * 1000), to = duration(2 ** slot * 2000);
  if (!slot) return `under ${to}`;
  return slot === counts.length - 1 ? `${from} or more` : `${from} to ${to}`;
}

/**
 * Small enough for a cell. Every slot is there, so that rows line up.
 * @param {number[]} counts
 */
export function sparkline(counts) {
  const most = Math.max(...counts, 1);
  const bars = counts.map((value) => {
    const bar = make("span");
    bar.style.height = value ? `${Math.max(15, (value / most) * 100)}%` : "0";
    return bar;
  });
  const label = `mostly ${slotLabel(counts, Math.max(0, counts.indexOf(most)))}`;
  return make("span", { class: "sparkline", role: "img", "aria-label": label, title: label },
    ...bars);
}

/**
 * From the first slot in use to the last.
 * @param {number[]} counts
 */
export function histogramChart(counts) {
  const used = counts.flatMap((value, slot) => (value ? [slot] : []));
  const chart = make("table", { class: "histogram" });
  for (let slot = used[0]; slot <= used[used.length - 1]; slot++) {
    const bar = make("span", { class: "bar" });
    const percent = (counts[slot] / Math.max(...counts)) * 100;
    bar.style.width = percent ? `max(2px, ${percent}%)` : "0";
    chart.append(make("tr", {}, make("th", { scope: "row" }, slotLabel(counts, slot)),
      make("td", { class: "quantity" }, count(counts[slot])), make("td", {}, bar)));
  }
  return chart;
}
