// The data that the C files in the folder above write. Times are in nanoseconds.

/** An index into `texts`, `frames` or `stacks`; 0 for none. */
type Ref = number;

type Phrase = [text: string, emphasis: "plain" | "strong" | "faint"];

/** A paragraph, or a grid with a name, as the terminal shows it. */
interface Block {
  paragraph?: Phrase;
  grid?: string;
  rows?: Phrase[][];
}

type Cell =
  | null
  | ["count" | "ns" | "bytes" | "real" | "share" | "bool", number]
  | ["number", string]
  | ["text" | "stack", Ref]
  | ["thread", [name: Ref, pid: number, tid: number, command: Ref]]
  | ["histogram", number[]]
  | ["table", Rows];

interface Rows {
  /** With those that were left out. */
  count: number;
  columns: [key: Ref, title: Ref][];
  rows: Cell[][];
}

interface Table extends Rows {
  title: string | null;
  /** Of all rows, as is the histogram; 0 if it is not known. */
  total_ns: number;
  histogram: number[];
}

interface Flame {
  /** The first is the root, and each comes after its caller. */
  calls: [caller: number, name: Ref, kind: number, ns: number, after_ns?: number][];
  merged: number;
}

interface View {
  name: string;
  summary: string;
  tables: [role: "digest" | "rows" | "section", table: Table][];
  flame?: Flame;
  missing: string | null;
}

interface Layer {
  slices: number;
  dropped: number;
  grain_ns: number;
  /** The tag is a cause's number on the path, and the lane that an arrow points to. */
  pieces: [
    lane: number, tag: number, kind: Ref, name: Ref, stack: Ref, from_ns: number,
    length_ns: number, ns?: number, count?: number,
  ][];
}

interface Timeline {
  start_ns: number;
  span_ns: number;
  threads_left_out: number;
  tracks_left_out: number;
  lanes: { order: number; tid: number; command: Ref; name: string | null; track: string | null }[];
  path: Layer;
  tracks: Layer;
  arrows: Layer;
  step_ns: number;
  counters: { name: string; means: number[] }[];
}

interface PageData {
  version: string;
  texts: (string | null)[];
  frames: [name: Ref, module: Ref, file: Ref, line: number, is_own: number][];
  stacks: [telling: Ref[], innermost: Ref[], depth: number][];
  short_texts: number;
  short_stacks: number;
  answer: Block[];
}

interface ReportData extends PageData {
  kinds: [name: string, words: string][];
  /** The user chose a range of time. */
  is_part: boolean;
  wall_ns: number;
  /** How many spans the answer sums, or 0. */
  spans: number;
  quality: Table;
  recording: Table;
  hardware: Table;
  causes: { kind: string; flame: Flame }[];
  timeline: Timeline;
  views: View[];
}

interface ComparisonData extends PageData {
  comparison: Flame;
  changes: Table;
}

// What the scripts make of it.

interface Call {
  name: string;
  kind: string;
  ns: number[];
  caller: Call | null;
  callees: Call[];
  depth: number;
}

interface Piece {
  lane: number;
  tag: number;
  kind: string;
  name: string;
  stack: Ref;
  from: number;
  to: number;
  /** Less than `to - from` if several slices were merged. */
  ns: number;
  count: number;
}

interface Lane {
  number: number;
  label: string;
  note: string;
  command: string;
  order: number;
  path: Piece[];
  states: Piece[];
  means?: number[];
}

/** All that one drawing of the timeline depends on. */
interface Sight {
  from: number;
  to: number;
  scroll: number;
  /** The chosen cause's number, or 0. */
  cause: number;
  lanes: Lane[];
  marked: Piece | null;
  drag: [number, number] | null;
}
