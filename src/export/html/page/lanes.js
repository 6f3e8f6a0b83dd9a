// The timeline's data, sorted into lanes.
import { textAt } from "./data.js";
import { count, counted, duration } from "./units.js";

/**
 * In time order.
 * @param {Layer} layer @returns {Piece[]}
 */
function readPieces(layer) {
  return layer.pieces.map(([lane, tag, kind, name, stack, from, length, ns, merged]) => ({
    lane, tag, stack, from,
    kind: textAt(kind),
    name: textAt(name),
    to: from + length,
    ns: ns === undefined ? length : ns,
    count: merged || 1,
  })).sort((a, b) => a.from - b.from);
}

/** @param {Partial<Lane>} known @returns {Lane} */
function newLane(known) {
  return { number: -1, label: "", note: "", command: "", order: 0, path: [], states: [], ...known };
}

/** @param {Timeline} timeline */
export function readTimeline(timeline) {
  const path = readPieces(timeline.path);
  const lanes = [
    newLane({ number: 0, label: "other threads" }),
    ...timeline.lanes.map(({ name, track, tid, order, command }, index) => newLane({
      order,
      number: index + 1,
      label: [name, track].filter(Boolean).join(": "),
      note: tid ? String(tid) : "",
      command: textAt(command),
    })),
  ];
  for (const piece of path) lanes[piece.lane].path.push(piece);
  for (const piece of readPieces(timeline.tracks)) lanes[piece.lane].states.push(piece);
  const counters = timeline.counters.map(({ name, means }) =>
    newLane({ label: name, means, order: -1 }));
  return {
    timeline,
    lanes,
    arrows: readPieces(timeline.arrows),
    whole: newLane({ label: "critical path", path }),
    inOrder: [...counters, ...lanes.filter((lane) => lane.path.length || lane.states.length)]
      .sort((a, b) => a.order - b.order || a.number - b.number),
  };
}

/**
 * What the file does not hold exactly.
 * @param {Timeline} timeline
 */
export function timelineCaveats({ path, tracks, arrows, ...timeline }) {
  /** @param {Layer} layer @param {string} what */
  const merged = (layer, what) => layer.slices - layer.dropped > layer.pieces.length &&
    `${count(layer.slices)} ${what} were merged into ${count(layer.pieces.length)}, ` +
    `in steps of ${duration(layer.grain_ns)}.`;
  const merges = [merged(path, "slices of the path"), merged(tracks, "slices of the threads"),
    merged(arrows, "hand-offs")].filter(Boolean);
  const dropped = path.dropped + tracks.dropped + arrows.dropped;
  return [
    ...merges,
    merges.length && "Their times are kept. Export with --from and --to to see a part exactly.",
    timeline.threads_left_out &&
      `Left out: ${counted(timeline.threads_left_out, "thread")}, those with least of the path ` +
      "and least CPU time. Any path through them is in the lane “other threads”.",
    timeline.tracks_left_out && `Left out: ${counted(timeline.tracks_left_out, "other track")}.`,
    dropped && `Left out: ${count(dropped)} slices or hand-offs that did not fit.`,
  ];
}
