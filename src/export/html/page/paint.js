// Draws the timeline. Only the lanes in sight are drawn, and each by columns of pixels.
import { moment } from "./units.js";

export const AXIS_HEIGHT = 24, HEAD_HEIGHT = 58, LANE_HEIGHT = 20;
const ARROW_GAP = 9;
const KNOWN_COLOURS = ["cpu", "runqueue", "throttled", "timer", "disk", "network", "gpu", "stopped",
  "external", "unknown", "running", "runnable", "blocked"];

/**
 * The name of a variable in colours.css.
 * @param {string} kind
 */
export function kindColour(kind) {
  return KNOWN_COLOURS.includes(kind) ? kind : "activity";
}

/** @param {HTMLElement} canvas */
export function labelWidth(canvas) {
  return Math.min(210, Math.round(canvas.clientWidth * 0.3));
}

export class Painter {
  /** @param {HTMLCanvasElement} canvas @param {Sight} sight */
  constructor(canvas, sight) {
    this.sight = sight;
    this.style = getComputedStyle(canvas);
    this.left = labelWidth(canvas);
    this.width = Math.max(1, canvas.clientWidth - this.left - 6);
    this.height = canvas.clientHeight;
    this.scale = this.width / (sight.to - sight.from);
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = `12px ${this.style.fontFamily}`;
    this.pen.textBaseline = "middle";
  }

  /** @param {string} colour */
  use(colour, alpha = 1) {
    this.pen.fillStyle = this.pen.strokeStyle = this.style.getPropertyValue(`--${colour}`);
    this.pen.globalAlpha = alpha;
  }

  /** @param {number} ns */
  x(ns) {
    return this.left + Math.max(0, Math.min(this.width, (ns - this.sight.from) * this.scale));
  }

  /**
   * How much of each column the pieces of each kind cover.
   * @param {Piece[]} pieces
   */
  cover(pieces, hasCauses = false) {
    /** @type {Map<string, {kind: string, isDim: boolean, parts: Float32Array}>} */
    const covers = new Map();
    for (const { kind, tag, from, to, ns } of pieces) {
      if (to <= this.sight.from) continue;
      if (from >= this.sight.to) break;
      const isDim = Boolean(this.sight.cause) && !(hasCauses && tag === this.sight.cause);
      const key = `${Number(isDim)}${kind}`, density = ns / (to - from);
      const cover = covers.get(key) || { kind, isDim, parts: new Float32Array(this.width + 1) };
      const start = this.x(from) - this.left, end = this.x(to) - this.left;
      covers.set(key, cover);
      for (let column = Math.floor(start); column < end; column++) {
        cover.parts[column] += density * (Math.min(end, column + 1) - Math.max(start, column));
      }
    }
    return [...covers.keys()].sort().flatMap((key) => covers.get(key) || []);
  }

  /**
   * Kinds that share a column are stacked in it.
   * @param {ReturnType<Painter["cover"]>} covers @param {number} top @param {number} height
   */
  band(covers, top, height) {
    const filled = new Float32Array(this.width + 1);
    for (const { kind, isDim, parts } of covers) {
      this.use(kindColour(kind), isDim ? 0.22 : 1);
      for (let column = 0, run = 1; column < this.width; column += run) {
        const below = filled[column], part = parts[column];
        run = 1;
        while (parts[column + run] === part && filled[column + run] === below) run++;
        if (!part || below >= 1) continue;
        const reach = Math.min(1, below + Math.max(part, 1 / height));
        this.pen.fillRect(this.left + column, top + height * (1 - reach), run,
          height * (reach - below));
        filled.fill(reach, column, column + run);
      }
    }
  }

  /** @param {Lane} lane @param {number} middle */
  label(lane, middle) {
    const noteWidth = lane.note ? this.pen.measureText(lane.note).width + 8 : 0;
    let text = lane.label;
    while (text.length > 1 && this.pen.measureText(text).width > this.left - noteWidth - 18) {
      text = `${text.slice(0, -2)}…`;
    }
    this.use(lane.path.length ? "text" : "faint");
    this.pen.fillText(text, 8, middle);
    this.use("faint");
    this.pen.fillText(lane.note, this.left - noteWidth - 2, middle);
  }

  /** @param {number[]} means @param {number} step @param {number} top */
  counter(means, step, top) {
    const most = Math.max(...means, 1), height = LANE_HEIGHT - 4;
    this.use("activity", this.sight.cause ? 0.22 : 0.7);
    this.pen.beginPath();
    means.forEach((mean, index) => {
      const from = this.x(index * step), reach = (Math.max(mean, 0) / most) * height;
      this.pen.rect(from, top + 2 + height - reach, this.x((index + 1) * step) - from, reach);
    });
    this.pen.fill();
  }

  /** @param {Lane} lane @param {number} top @param {number} step of a counter */
  lane(lane, top, step) {
    const states = this.cover(lane.states);
    this.label(lane, top + LANE_HEIGHT / 2);
    if (lane.means) this.counter(lane.means, step, top);
    this.band(states.filter(({ kind }) => kind === "blocked"), top + 9, 2);
    this.band(states.filter(({ kind }) => kind !== "blocked"), top + 6, 8);
    this.band(this.cover(lane.path, true), top + 3, LANE_HEIGHT - 6);
  }

  /** @param {number} index of a lane */
  isInSight(index) {
    return this.top(index) + LANE_HEIGHT > HEAD_HEIGHT && this.top(index) < this.height;
  }

  /** @param {number} index of a lane */
  top(index) {
    return HEAD_HEIGHT + index * LANE_HEIGHT - this.sight.scroll;
  }

  /**
   * Those that would touch the one before are left for a closer look.
   * @param {Piece[]} arrows
   */
  arrows(arrows) {
    const rows = new Map(this.sight.lanes.map((lane, index) => [lane.number, index]));
    const within = arrows.filter(({ from }) => from >= this.sight.from && from <= this.sight.to);
    const gap = within.length > this.width / 4 ? 3 * ARROW_GAP : ARROW_GAP;
    /** @type {Map<string, number>} */
    const latest = new Map();
    this.use("text", this.sight.cause ? 0.3 : 0.75);
    for (const { lane, tag, from: time } of within) {
      const from = rows.get(lane), to = rows.get(tag), x = Math.round(this.x(time)) + 0.5;
      const key = gap > ARROW_GAP ? "" : [lane, tag].sort().join();
      if (from === undefined || to === undefined || x - (latest.get(key) || -gap) < gap) continue;
      if (!this.isInSight(from) && !this.isInSight(to)) continue;
      const sign = Math.sign(to - from), tip = this.top(to) + LANE_HEIGHT / 2 - sign * 4;
      latest.set(key, x);
      this.pen.fillRect(x - 0.5, this.top(from) + LANE_HEIGHT / 2, 1,
        (to - from) * LANE_HEIGHT - sign * 6);
      this.pen.beginPath();
      this.pen.moveTo(x, tip);
      this.pen.lineTo(x - 3.5, tip - sign * 6);
      this.pen.lineTo(x + 3.5, tip - sign * 6);
      this.pen.fill();
    }
  }

  /**
   * Round moments, counted as --from and --to count.
   * @param {number} origin
   */
  ticks(origin) {
    const least = 110 / this.scale, power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => power * factor >= least) || 10), ticks = [];
    const first = Math.ceil((origin + this.sight.from) / step) * step;
    for (let ns = first; ns <= origin + this.sight.to; ns += step) {
      ticks.push({ x: Math.round(this.x(ns - origin)), text: moment(ns, step) });
    }
    return ticks;
  }

  /** @param {number} from @param {number} to @param {number} alpha */
  shade(from, to, alpha) {
    const left = this.x(Math.min(from, to)), width = Math.max(2, this.x(Math.max(from, to)) - left);
    if (Math.max(from, to) < this.sight.from || Math.min(from, to) > this.sight.to) return;
    this.use("accent", alpha);
    this.pen.fillRect(left, AXIS_HEIGHT, width, this.height);
    this.use("text");
    this.pen.fillRect(left, AXIS_HEIGHT - 1, width, 3);
  }

  /** @param {ReturnType<import("./lanes.js").readTimeline>} scene */
  paint({ timeline, whole, arrows }) {
    const ticks = this.ticks(timeline.start_ns), { lanes, marked, drag } = this.sight;
    this.use("rule", 0.6);
    for (const { x } of ticks) this.pen.fillRect(x, 0, 1, this.height);
    lanes.forEach((lane, index) => {
      if (this.isInSight(index)) this.lane(lane, this.top(index), timeline.step_ns);
    });
    this.arrows(arrows);
    this.use("panel");
    this.pen.fillRect(0, 0, this.left + this.width + 6, HEAD_HEIGHT);
    this.use("rule");
    this.pen.fillRect(0, HEAD_HEIGHT - 1, this.left + this.width + 6, 1);
    for (const { x } of ticks) this.pen.fillRect(x, 6, 1, AXIS_HEIGHT - 6);
    this.use("faint");
    for (const { x, text } of ticks) {
      const fits = x + this.pen.measureText(text).width < this.left + this.width;
      if (fits) this.pen.fillText(text, x + 4, AXIS_HEIGHT / 2 + 1);
    }
    this.label(whole, AXIS_HEIGHT + 15);
    this.band(this.cover(whole.path, true), AXIS_HEIGHT + 3, 24);
    if (marked) this.shade(marked.from, marked.to, 0.1);
    if (drag) this.shade(drag[0], drag[1], 0.2);
  }
}
