import { data, textAt } from "./data.js";
import { make } from "./dom.js";
import { counted } from "./units.js";

/** @param {Ref} frame */
function frameName(frame) {
  const [name, module] = data.frames[frame];
  return textAt(name) || textAt(module) || "?";
}

/**
 * "inner ← outer", from the frames that tell most.
 * @param {Ref} stack
 */
export function stackLabel(stack) {
  return stack ? data.stacks[stack][0].map(frameName).join(" ← ") : "";
}

/**
 * All its functions, to search in.
 * @param {Ref} stack
 */
export function stackWords(stack) {
  return stack ? data.stacks[stack][1].map(frameName).join(" ") : "";
}

/**
 * Innermost first.
 * @param {Ref} stack
 */
export function stackList(stack) {
  const [, frames, depth] = data.stacks[stack];
  const items = frames.map((frame) => {
    const [, module, file, line, isOwn] = data.frames[frame];
    const place = file ? textAt(file) + (line ? `:${line}` : "") : textAt(module);
    return make("li", { class: isOwn ? "own" : "faint" }, frameName(frame), " ",
      make("span", { class: "faint place" }, place));
  });
  if (depth > frames.length) {
    items.push(make("li", { class: "faint" }, `… ${counted(depth - frames.length, "more frame")}`));
  }
  return make("ol", { class: "stack" }, ...items);
}
