// A flame graph, with its root on top. It can compare two recordings.
import { textAt } from "./data.js";
import { button, legend, make, note, onKeys, searchBox } from "./dom.js";
import { counted, duration, share, signedDuration } from "./units.js";

// In the order of enum call_kind.
const CALL_KINDS = ["program", "own", "runtime", "kernel", "label", "gap"];
const CALL_HEIGHT = 20;
const NARROWEST_CALL = 0.0012;

/**
 * Every call, after its caller.
 * @param {Flame} flame
 */
function growCalls(flame) {
  /** @type {Call[]} */
  const calls = [];
  for (const [number, ref, kind, ns, after] of flame.calls) {
    const caller = calls.length ? calls[number] : null, name = caller ? textAt(ref) : "all";
    /** @type {Call} */
    const call = {
      name: CALL_KINDS[kind] === "label" ? `[${name}]` : name,
      kind: CALL_KINDS[kind],
      ns: [ns, after || 0],
      caller,
      callees: [],
      depth: caller ? caller.depth + 1 : 0,
    };
    if (caller) caller.callees.push(call);
    calls.push(call);
  }
  return calls;
}

/**
 * Time in calls that match, where one inside another counts once.
 * @param {Call} call @param {(call: Call) => boolean} matches @param {number} side
 * @returns {number}
 */
function matchingNs(call, matches, side) {
  if (matches(call)) return call.ns[side];
  return call.callees.reduce((sum, callee) => sum + matchingNs(callee, matches, side), 0);
}

/**
 * Orange grew and blue shrank; the larger the part, the stronger.
 * @param {Call} call
 */
function changeColour({ ns: [before, after] }) {
  const part = Math.abs(after - before) / Math.max(before, after);
  if (part < 0.05) return "var(--gap)";
  return `var(--${after > before ? "grew" : "shrank"}-${part < 0.2 ? 1 : part < 0.5 ? 2 : 3})`;
}

class FlameGraph {
  /** @param {boolean} compares */
  constructor(compares) {
    this.compares = compares;
    this.side = 0;
    this.wanted = "";
    this.root = this.zoomed = this.current = growCalls({ calls: [[0, 0, 0, 0]], merged: 0 })[0];
    /** @type {Map<Call, HTMLElement>} */
    this.boxes = new Map();
    this.area = make("div", {
      class: "flame", tabindex: "0", role: "application", "aria-label": "Flame graph",
    });
    this.readout = make("p", { class: "readout", role: "status" });
    this.found = make("span", { class: "note found", role: "status" });
    this.merged = note();
    this.reset = button("Reset zoom", () => this.zoom(this.root));
    this.search = searchBox("Search functions", (words) => {
      this.wanted = words;
      this.draw();
    });
    this.area.addEventListener("mouseleave", () => this.describe(this.current));
    onKeys(this.area, {
      ArrowUp: () => this.move(this.current.caller),
      ArrowDown: () => this.move(this.current.callees[0]),
      ArrowLeft: () => this.moveSideways(-1),
      ArrowRight: () => this.moveSideways(1),
      Enter: () => this.zoom(this.current),
      Escape: () => this.zoom(this.root),
      "/": () => this.search.focus(),
    });
  }

  /** @param {Flame} flame @param {number} side which of its two times gives the widths */
  show(flame, side = 0) {
    const calls = growCalls(flame);
    for (const call of calls) call.callees.sort((a, b) => b.ns[side] - a.ns[side]);
    this.side = side;
    this.root = calls[0];
    this.merged.textContent = flame.merged ?
      `${counted(flame.merged, "narrow call")} were merged into “[smaller calls]”.` : "";
    this.zoom(this.root);
  }

  /** @param {Call} call */
  zoom(call) {
    this.zoomed = this.current = call;
    this.reset.disabled = call === this.root;
    this.draw();
  }

  /** @param {Call | null | undefined} call */
  move(call) {
    const box = call && this.boxes.get(call), left = this.boxes.get(this.current);
    if (!call || !box) return;
    if (left) left.classList.remove("current");
    box.classList.add("current");
    box.scrollIntoView({ block: "nearest" });
    this.current = call;
    this.describe(call);
  }

  /** @param {number} step */
  moveSideways(step) {
    const row = [...this.boxes.keys()].filter((call) => call.depth === this.current.depth);
    this.move(row[row.indexOf(this.current) + step]);
  }

  /** @param {Call} call */
  describe({ name, ns }) {
    const whole = this.root.ns[0];
    const words = this.compares ?
      `${signedDuration(ns[1] - ns[0])}, from ${duration(ns[0])} to ${duration(ns[1])}` :
      `${duration(ns[0])}, ${share(whole && ns[0] / whole)}`;
    this.readout.replaceChildren(make("b", {}, words), " ", make("code", {}, name));
  }

  /** @param {Call} call */
  matches(call) {
    return Boolean(this.wanted && call.caller) && call.name.toLowerCase().includes(this.wanted);
  }

  /** @param {Call} call @param {number} left @param {number} width parts of the whole */
  addBox(call, left, width) {
    const box = make("div", { class: "call", title: call.name }, width > 0.02 ? call.name : "");
    box.classList.toggle("match", this.matches(call));
    box.classList.toggle("outer", call.depth < this.zoomed.depth);
    box.classList.toggle("current", call === this.current);
    box.style.left = `${left * 100}%`;
    box.style.width = `${width * 100}%`;
    box.style.top = `${call.depth * CALL_HEIGHT}px`;
    box.style.background = this.compares ? changeColour(call) : `var(--${call.kind})`;
    box.addEventListener("mouseenter", () => this.describe(call));
    box.addEventListener("click", () => this.zoom(call));
    this.boxes.set(call, box);
  }

  /** @param {Call} call @param {number} left @returns {number} the greatest depth that is drawn */
  addBoxes(call, left) {
    const whole = this.zoomed.ns[this.side] || 1;
    let deepest = call.depth;
    this.addBox(call, left, call === this.zoomed ? 1 : call.ns[this.side] / whole);
    for (const callee of call.callees) {
      const width = callee.ns[this.side] / whole;
      if (width < NARROWEST_CALL) break;
      deepest = Math.max(deepest, this.addBoxes(callee, left));
      left += width;
    }
    return deepest;
  }

  draw() {
    const [before, after] = [0, 1].map((side) =>
      matchingNs(this.root, (call) => this.matches(call), side));
    this.boxes.clear();
    for (let call = this.zoomed.caller; call; call = call.caller) this.addBox(call, 0, 1);
    const floor = make("div");
    floor.style.height = `${(this.addBoxes(this.zoomed, 0) + 1) * CALL_HEIGHT}px`;
    this.area.replaceChildren(floor, ...this.boxes.values());
    this.area.classList.toggle("searching", Boolean(this.wanted));
    const amount = this.compares ? signedDuration(after - before) :
      `${duration(before)} (${share(before / this.root.ns[0])})`;
    this.found.textContent = this.wanted && (before || after ? `${amount} in matches` : "No match");
    this.describe(this.current);
  }
}

/** @param {HTMLElement} choices what chooses the graph @param {boolean} compares */
export function flamePanel(choices, compares) {
  const graph = new FlameGraph(compares), caption = make("p", { class: "caption" });
  const colours = compares ?
    legend([["grew-3", "grew"], ["gap", "within 5%"], ["shrank-3", "shrank"]]) :
    legend([["program", "program"], ["own", "function"], ["runtime", "libc and its like"],
      ["kernel", "kernel"], ["label", "kind of wait"]]);
  const element = make("div", {},
    make("div", { class: "tools" }, choices, graph.found, graph.search, graph.reset),
    caption, graph.area, graph.readout, colours, graph.merged,
    note("Click a call to zoom. Keys: arrows move, Enter zooms, Esc resets, / searches."));
  return { element, graph, caption };
}
