// The written answer. Its words are the terminal's; only the layout is the page's.
import { data } from "./data.js";
import { make } from "./dom.js";

/** @param {Phrase[][]} rows @param {string} name */
function gridTable(rows, name) {
  const lines = rows.map((row) =>
    make("tr", {}, ...row.map(([text, emphasis]) => make("td", { class: emphasis }, text))));
  return make("div", { class: "wide" },
    make("table", { class: `grid ${name}` }, make("tbody", {}, ...lines)));
}

export function answerSection() {
  const blocks = data.answer.map(({ paragraph, rows, grid }, index) => {
    if (!paragraph) return gridTable(rows || [], grid || "");
    return index ? make("p", { class: paragraph[1] }, paragraph[0]) : make("h1", {}, paragraph[0]);
  });
  return make("section", { id: "answer", "aria-label": "Answer" }, ...blocks);
}
