// The critical path across the threads' timelines: zooming, pointing and keys.
import { kindWords } from "./data.js";
import { button, chooser, legend, make, note, onKeys } from "./dom.js";
import { readTimeline, timelineCaveats } from "./lanes.js";
import { AXIS_HEIGHT, HEAD_HEIGHT, LANE_HEIGHT, Painter, kindColour, labelWidth } from "./paint.js";
import { stackLabel, stackList } from "./stack.js";
import { count, duration, moment } from "./units.js";

const LANES_IN_SIGHT = 20;
const SHORTEST_SIGHT_NS = 1000;

class TimelineView {
  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.scene = readTimeline(timeline);
    /** @type {Sight} */
    this.sight = {
      from: 0, to: timeline.span_ns, scroll: 0, cause: 0, lanes: [], marked: null, drag: null,
    };
    this.isDue = false;
    this.canvas = make("canvas");
    this.floor = make("div", {}, this.canvas);
    this.area = make("div", {
      class: "timeline", tabindex: "0", role: "application", "aria-label": "Timeline",
    }, this.floor);
    this.range = make("span", { class: "note range", role: "status" });
    this.readout = make("p", { class: "readout", role: "status" });
    this.stack = make("div", { class: "marked" });
    this.reset = button("Reset zoom", () => this.look(0, timeline.span_ns));
    this.area.addEventListener("scroll", () => this.redraw());
    new ResizeObserver(() => this.redraw()).observe(this.area);
    window.addEventListener("themechange", () => this.redraw());
    this.listenToPointer();
    onKeys(this.area, {
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      ArrowLeft: () => this.pan(-0.2),
      ArrowRight: () => this.pan(0.2),
      n: () => this.step(1),
      p: () => this.step(-1),
      Enter: () => this.sight.marked && this.lookAround(this.sight.marked),
      Escape: () => {
        this.mark(null);
        this.look(0, timeline.span_ns);
      },
    });
    this.look(0, timeline.span_ns);
  }

  redraw() {
    if (this.isDue) return;
    this.isDue = true;
    requestAnimationFrame(() => {
      this.isDue = false;
      this.sight.scroll = this.area.scrollTop;
      new Painter(this.canvas, this.sight).paint(this.scene);
    });
  }

  /** @param {Lane[]} lanes */
  showLanes(lanes) {
    const height = (/** @type {number} */ rows) => `${HEAD_HEIGHT + rows * LANE_HEIGHT + 4}px`;
    this.sight.lanes = lanes;
    this.floor.style.height = height(lanes.length);
    this.area.style.height = height(Math.min(lanes.length, LANES_IN_SIGHT + 0.5));
    this.canvas.style.height = this.area.style.height;
    this.redraw();
  }

  /** @param {number} from @param {number} to */
  look(from, to) {
    const { span_ns: span, start_ns: start } = this.scene.timeline;
    const length = Math.min(span, Math.max(to - from, SHORTEST_SIGHT_NS));
    const first = Math.max(0, Math.min(from, span - length)), step = length / 100;
    Object.assign(this.sight, { from: first, to: first + length });
    this.reset.disabled = length === span;
    this.range.textContent = length === span ? `All ${duration(span)}` :
      `${duration(length)}, from ${moment(start + first, step)}`;
    this.redraw();
  }

  /** @param {{from: number, to: number}} part */
  lookAround({ from, to }) {
    this.look(from - (to - from) * 0.05, to + (to - from) * 0.05);
  }

  /** @param {number} factor @param {number} fixed the moment that stays in place */
  zoom(factor, fixed = (this.sight.from + this.sight.to) / 2) {
    this.look(fixed - (fixed - this.sight.from) * factor, fixed + (this.sight.to - fixed) * factor);
  }

  /** @param {number} part of what is in sight */
  pan(part) {
    const { from, to } = this.sight;
    this.look(from + (to - from) * part, to + (to - from) * part);
  }

  /** @param {Piece} piece */
  scrollTo(piece) {
    const index = this.sight.lanes.indexOf(this.scene.lanes[piece.lane]);
    const offset = index * LANE_HEIGHT - this.area.scrollTop;
    if (offset < 0 || offset > (LANES_IN_SIGHT - 1) * LANE_HEIGHT) {
      this.area.scrollTop = (index - 1) * LANE_HEIGHT;
    }
  }

  /** The path, or the chosen cause's part of it. */
  chosenPieces() {
    return this.scene.whole.path.filter(({ tag }) => !this.sight.cause || tag === this.sight.cause);
  }

  /** @param {number} cause its number, or 0 for all */
  showCause(cause) {
    this.sight.cause = cause;
    this.mark(null);
    const pieces = this.chosenPieces();
    if (!pieces.length) return this.look(0, this.scene.timeline.span_ns);
    this.scrollTo(pieces[0]);
    const to = pieces.reduce((latest, piece) => Math.max(latest, piece.to), 0);
    return this.lookAround({ from: pieces[0].from, to });
  }

  /**
   * Marks the next or the previous piece of the path.
   * @param {number} sign
   */
  step(sign) {
    const pieces = this.chosenPieces(), { marked, from, to } = this.sight;
    const index = marked ? pieces.indexOf(marked) : -1;
    const piece = index < 0 ? pieces.find((each) => each.to > from) : pieces[index + sign];
    if (!piece) return;
    if (piece.to < from || piece.from > to) this.pan((piece.from - from) / (to - from) - 0.5);
    this.scrollTo(piece);
    this.mark(piece);
  }

  /** @param {Piece | null} piece */
  mark(piece) {
    this.sight.marked = piece;
    this.describe(piece);
    const command = piece ? this.scene.lanes[piece.lane].command : "";
    this.stack.replaceChildren(command && make("p", { class: "faint" }, make("code", {}, command)),
      piece && piece.stack ? stackList(piece.stack) : "");
    this.redraw();
  }

  /** @param {Piece | null} piece */
  describe(piece) {
    if (!piece) return this.readout.replaceChildren();
    const { label, note: tid } = this.scene.lanes[piece.lane];
    const what = kindWords(piece.kind) + (piece.name ? ` (${piece.name})` : "");
    const when = moment(this.scene.timeline.start_ns + piece.from, (piece.to - piece.from) / 100);
    const merged = piece.count > 1 ? ` in ${count(piece.count)} merged slices` : "";
    return this.readout.replaceChildren(make("b", {}, `${duration(piece.ns)} ${what}`),
      `${merged} from ${when}, ${label}${tid && ` (${tid})`} `,
      make("code", {}, stackLabel(piece.stack)));
  }

  /** @param {MouseEvent} event */
  timeAt(event) {
    const left = labelWidth(this.canvas), { from, to } = this.sight;
    const part = (event.offsetX - left) / (this.canvas.clientWidth - left - 6);
    return from + Math.max(0, Math.min(1, part)) * (to - from);
  }

  /** @param {MouseEvent} event @returns {Lane | undefined} */
  laneAt({ offsetX: x, offsetY: y }) {
    if (y < AXIS_HEIGHT || x < labelWidth(this.canvas)) return undefined;
    if (y < HEAD_HEIGHT) return this.scene.whole;
    return this.sight.lanes[Math.floor((y - HEAD_HEIGHT + this.sight.scroll) / LANE_HEIGHT)];
  }

  /** @param {MouseEvent} event */
  pieceAt(event) {
    const lane = this.laneAt(event), time = this.timeAt(event);
    const slack = (this.sight.to - this.sight.from) / this.canvas.clientWidth;
    const largest = (/** @type {Piece[]} */ pieces) => pieces
      .filter(({ from, to }) => from - slack <= time && time <= to + slack)
      .sort((a, b) => b.ns - a.ns)[0];
    return (lane && (largest(lane.path) || largest(lane.states))) || null;
  }

  /** @param {MouseEvent} event */
  hover(event) {
    const lane = this.laneAt(event);
    const mean = lane && lane.means &&
      lane.means[Math.floor(this.timeAt(event) / this.scene.timeline.step_ns)];
    if (!lane || mean === undefined) this.describe(this.pieceAt(event) || this.sight.marked);
    else this.readout.replaceChildren(make("b", {}, count(mean)), ` ${lane.label}`);
  }

  listenToPointer() {
    const { canvas, sight } = this;
    let startX = 0;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      startX = event.offsetX;
      sight.drag = [this.timeAt(event), this.timeAt(event)];
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!sight.drag) return this.hover(event);
      sight.drag[1] = this.timeAt(event);
      return this.redraw();
    });
    canvas.addEventListener("pointerup", (event) => {
      if (!sight.drag) return;
      if (Math.abs(event.offsetX - startX) < 4) this.mark(this.pieceAt(event));
      else this.look(Math.min(...sight.drag), Math.max(...sight.drag));
    });
    canvas.addEventListener("lostpointercapture", () => {
      sight.drag = null;
      this.redraw();
    });
    canvas.addEventListener("pointerleave", () => this.describe(sight.marked));
    // A plain turn of the wheel is left to scroll the lanes and the page.
    canvas.addEventListener("wheel", (event) => {
      const isSideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
      if (event.ctrlKey || event.metaKey) this.zoom(1.004 ** event.deltaY, this.timeAt(event));
      else if (isSideways) this.pan((event.deltaX || event.deltaY) / canvas.clientWidth);
      else return;
      event.preventDefault();
    }, { passive: false });
  }
}

/** @param {Piece[]} pieces @param {string} suffix @returns {[string, string][]} */
function kindsIn(pieces, suffix) {
  return [...new Set(pieces.map(({ kind }) => kind))].sort().slice(0, 12)
    .map((kind) => [kindColour(kind), kindWords(kind) + suffix]);
}

/** @param {Timeline} timeline */
export function timelinePanel(timeline) {
  const view = new TimelineView(timeline), { inOrder, whole } = view.scene;
  const sets = [inOrder.filter((lane) => lane.path.length), inOrder];
  const names = [`On the path (${sets[0].length})`, `All lanes (${inOrder.length})`];
  const lanes = chooser("Lanes", names, (index) => view.showLanes(sets[index]));
  lanes.choose(Number(inOrder.length <= LANES_IN_SIGHT));
  const element = make("div", {},
    make("div", { class: "tools" }, lanes.element, view.range,
      button("+", () => view.zoom(0.5), { "aria-label": "Zoom in" }),
      button("−", () => view.zoom(2), { "aria-label": "Zoom out" }), view.reset),
    view.area, view.readout, view.stack,
    legend([...kindsIn(whole.path, ""),
      ...kindsIn(inOrder.flatMap((lane) => lane.states), ", off the path")]),
    note(...timelineCaveats(timeline)),
    note("Thick bars are the critical path, and arrows its hand-offs. Drag to zoom, and click for",
      "a stack. Keys: + and − zoom, arrows move, n and p step along the path, Esc resets."));
  return { element, view };
}
