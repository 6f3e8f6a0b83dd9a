// Tables that sort and filter. A row opens to show what does not fit on one line.
import { textAt } from "./data.js";
import { button, make, note, searchBox } from "./dom.js";
import { histogramChart, sparkline } from "./histogram.js";
import { stackLabel, stackList, stackWords } from "./stack.js";
import { count, counted, duration, share, signedDuration, size } from "./units.js";

const ROWS_AT_FIRST = 15;
const QUANTITIES = ["number", "count", "ns", "bytes", "real", "share"];

/** @param {Cell} cell */
function cellText(cell) {
  if (!cell) return "";
  switch (cell[0]) {
    case "number": return cell[1];
    case "count": return count(cell[1]);
    case "ns": return duration(cell[1]);
    case "bytes": return size(cell[1]);
    case "real": return cell[1].toFixed(2);
    case "share": return share(cell[1]);
    case "bool": return cell[1] ? "yes" : "no";
    case "text": return textAt(cell[1]);
    case "stack": return stackLabel(cell[1]);
    case "thread": return textAt(cell[1][0]) + (cell[1][2] ? ` (${cell[1][2]})` : "");
    default: return "";
  }
}

/** @param {Cell} cell @returns {number | string | null} */
function sortKey(cell) {
  if (!cell) return null;
  if (cell[0] === "table") return cell[1].count;
  if (cell[0] === "histogram") return cell[1].indexOf(Math.max(...cell[1]));
  return QUANTITIES.includes(cell[0]) ? Number(cell[1]) : cellText(cell);
}

const collator = new Intl.Collator("en", { numeric: true });

/**
 * Unknown values come last in either direction.
 * @param {number} column @param {number} sign
 */
function byColumn(column, sign) {
  return (/** @type {Cell[]} */ left, /** @type {Cell[]} */ right) => {
    const a = sortKey(left[column]), b = sortKey(right[column]);
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    if (typeof a === "number" && typeof b === "number") return sign * (a - b);
    return sign * collator.compare(String(a), String(b));
  };
}

/** @param {Rows} table @param {number} column */
function columnTitle(table, column) {
  const [key, title] = table.columns[column];
  return textAt(title) || textAt(key).replace(/_ns$/, "").replace(/_/g, " ");
}

/**
 * The columns that fit on a line and hold something.
 * @param {Rows} table
 */
function shownColumns(table) {
  return table.columns.flatMap(([key, title], index) => {
    const cell = table.rows.map((row) => row[index]).find(Boolean);
    if (!cell || cell[0] === "table" || !(title || !key || cell[0] === "histogram")) return [];
    return [{ index, style: QUANTITIES.includes(cell[0]) ? "quantity" : `of-${cell[0]}` }];
  });
}

/** @param {Cell} cell @returns {Node | string} */
function cellInFull(cell) {
  if (!cell) return "";
  if (cell[0] === "stack") return cell[1] ? stackList(cell[1]) : "";
  if (cell[0] === "histogram") return histogramChart(cell[1]);
  if (cell[0] === "table") return cell[1].count ? nestedTable(cell[1]) : "";
  if (cell[0] !== "thread" || !cell[1][1]) return cellText(cell);
  return `${cellText(cell)} in process ${cell[1][1]}${cell[1][3] ? ": " : ""}${textAt(cell[1][3])}`;
}

/**
 * One row, with a line for each value.
 * @param {Rows} table @param {Cell[]} row @param {(column: number) => boolean} wants
 */
export function recordList(table, row, wants) {
  return make("dl", {}, ...row.flatMap((cell, column) => {
    const content = wants(column) ? cellInFull(cell) : "";
    return content ? [make("dt", {}, columnTitle(table, column)), make("dd", {}, content)] : [];
  }));
}

/** @param {Rows} table @param {ReturnType<typeof shownColumns>} columns @param {Cell[]} row */
function tableRow(table, columns, row) {
  const detail = make("tr", { class: "detail" });
  const opener = button("›", () => {}, {
    class: "opener", "aria-expanded": "false", "aria-label": "Details",
  });
  const line = make("tr", { class: "line" }, make("td", {}, opener), ...columns.map((column) => {
    const cell = row[column.index];
    const isChange = textAt(table.columns[column.index][0]) === "delta_ns";
    const text = cell && isChange ? signedDuration(Number(cell[1])) : cellText(cell);
    return make("td", { class: column.style },
      cell && cell[0] === "histogram" ? sparkline(cell[1]) : make("div", {}, text));
  }));
  line.addEventListener("click", (event) => {
    if (event.target !== opener && String(getSelection())) return;
    const opens = !detail.isConnected;
    opener.setAttribute("aria-expanded", String(opens));
    const rest = recordList(table, row, (column) =>
      !columns.some(({ index, style }) => index === column && style === "quantity"));
    detail.replaceChildren(make("td"), make("td", { colspan: String(columns.length) }, rest));
    if (opens) line.after(detail);
    else detail.remove();
  });
  return line;
}

/** @param {Rows} table */
function nestedTable(table) {
  const columns = shownColumns(table), more = table.count - table.rows.length;
  const titles = columns.map(({ index, style }) =>
    make("th", { class: style, scope: "col" }, columnTitle(table, index)));
  return make("div", {},
    make("table", { class: "rows" }, make("thead", {}, make("tr", {}, make("td"), ...titles)),
      make("tbody", {}, ...table.rows.map((row) => tableRow(table, columns, row)))),
    more ? note(`… and ${count(more)} more.`) : null);
}

/** @param {Cell[]} row */
function rowWords(row) {
  const words = row.map((cell) => (cell && cell[0] === "stack" ? stackWords(cell[1]) : ""));
  return [...row.map(cellText), ...words].join(" ").toLowerCase();
}

/** @param {Table} table @param {string} command which prints every row */
export function sortableTable(table, command, hasTotal = false) {
  if (!table.count) return note("Nothing to show.");
  const columns = shownColumns(table), body = make("tbody"), rows = table.rows.slice();
  const status = make("span", { class: "note", role: "status" });
  const total = hasTotal && table.total_ns ? `, ${duration(table.total_ns)} in all` : "";
  let limit = ROWS_AT_FIRST, wanted = "";
  const more = button("Show more", () => {
    limit *= 5;
    fill();
  });

  function fill() {
    const found = wanted ? rows.filter((row) => rowWords(row).includes(wanted)) : rows;
    body.replaceChildren(...found.slice(0, limit).map((row) => tableRow(table, columns, row)));
    more.hidden = found.length <= limit;
    status.textContent = wanted ? `${count(found.length)} of ${counted(rows.length, "row")}` :
      counted(table.count, "row") + total;
  }

  const headers = columns.map(({ index, style }) => {
    const header = make("th", { class: style, scope: "col" });
    header.append(button(columnTitle(table, index), () => {
      const order = header.getAttribute("aria-sort");
      const descends = order ? order === "ascending" : style === "quantity";
      for (const other of headers) other.removeAttribute("aria-sort");
      header.setAttribute("aria-sort", descends ? "descending" : "ascending");
      rows.sort(byColumn(index, descends ? -1 : 1));
      fill();
    }));
    return header;
  });
  const filter = searchBox("Filter rows", (words) => {
    wanted = words;
    fill();
  });
  fill();
  return make("div", {},
    table.title ? make("h3", { class: "title" }, table.title) : null,
    make("div", { class: "tools" }, status, filter),
    make("div", { class: "wide" }, make("table", { class: "rows" },
      make("thead", {}, make("tr", {}, make("td"), ...headers)), body)),
    more,
    table.count > rows.length ?
      note(`Only the first ${counted(rows.length, "row")} are in this file.`,
        `“${command}” prints all ${count(table.count)}.`) : null);
}
