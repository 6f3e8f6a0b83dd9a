// The page of two recordings.
import { answerSection } from "./answer.js";
import { chooser, section } from "./dom.js";
import { flamePanel } from "./flame.js";
import { sortableTable } from "./table.js";

/** @param {ComparisonData} data */
export function comparisonSections({ comparison, changes }) {
  const captions = [
    "The critical path before, coloured by what became of it. What is new shows under “After”.",
    "The critical path after, coloured by how it changed. What is gone shows under “Before”.",
  ];
  const sides = chooser("Widths", ["Before", "After"], (side) => {
    flames.caption.textContent = captions[side];
    flames.graph.show(comparison, side);
  });
  const flames = flamePanel(sides.element, true), [, , , before, after] = comparison.calls[0];
  // The longer run has the more to explain.
  sides.choose(Number((after || 0) >= before));
  return [answerSection(), section("flames", "Flame graph", flames.element),
    section("tables", "All causes", sortableTable(changes, "wallpath diff --json"))];
}
