// The page of one recording.
import { answerSection } from "./answer.js";
import { button, chooser, make, note, section, swatch } from "./dom.js";
import { flamePanel } from "./flame.js";
import { histogramChart } from "./histogram.js";
import { kindColour } from "./paint.js";
import { recordList, sortableTable } from "./table.js";
import { timelinePanel } from "./timeline.js";
import { counted } from "./units.js";

const CLICK_A_CAUSE = "Click a cause above to see its part and its stacks.";
const WHOLE_RECORDING =
  "From here on, only “path” keeps to the chosen time. The other views cover the whole recording.";

/** @param {string} text */
function sentence(text) {
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}

/** @param {View} view */
function viewTables({ name, summary, tables }) {
  const command = `wallpath report ${name} --json`, place = make("div");
  const main = tables.filter(([role]) => role !== "section");
  const charted = main.map(([, table]) => table.histogram).find((counts) => counts.some(Boolean));
  const sections = tables.filter(([role, table]) => role === "section" && table.count);
  // A digest's rows may repeat each other's time, so they get no total.
  const detail = chooser("Detail", ["Summary", "In full"], (index) =>
    place.replaceChildren(sortableTable(main[index][1], command, main[index][0] === "rows")));
  if (main.length) detail.choose(0);
  return make("div", {},
    make("div", { class: "tools" }, make("p", { class: "caption" }, sentence(summary)),
      main.length > 1 ? detail.element : null),
    charted ? make("figure", {}, make("figcaption", {}, "How many took how long"),
      histogramChart(charted)) : null,
    place, ...sections.map(([, table]) => sortableTable(table, command)));
}

/** @param {View[]} all */
function tablesSection(all) {
  const views = all.filter((view) => view.tables.length), place = make("div");
  const tabs = chooser("Table", views.map(({ name }) => name),
    (index) => place.replaceChildren(viewTables(views[index])));
  if (views.length) tabs.choose(0);
  return section("tables", "Tables", tabs.element, place);
}

/** @param {ReportData} report */
function qualitySection(report) {
  /** @type {[string, Table][]} */
  const records = [["Recording", report.recording], ["Quality", report.quality],
    ["Machine", report.hardware]];
  return section("quality", "Recording",
    make("div", { class: "records" }, ...records.map(([title, table]) =>
      make("div", {}, make("h3", {}, title),
        recordList(table, table.rows[0], (column) => Boolean(table.columns[column][1]))))),
    ...report.views.map(({ name, missing }) =>
      (missing ? note(`The view “${name}” is not shown: ${missing}.`) : null)),
    note(report.short_texts && `Shortened to fit: ${counted(report.short_texts, "name")}.`,
      report.short_stacks && `Shortened to fit: ${counted(report.short_stacks, "stack")}.`));
}

/**
 * Gives each cause in the answer a bar and a button.
 * @param {HTMLElement} answer @param {ReportData} report @param {(cause: number) => void} toggle
 */
function causeRows(answer, report, toggle) {
  const rows = [...answer.querySelectorAll(".causes tr")];
  for (const rest of rows.splice(report.causes.length)) {
    rest.children[1].after(make("td", { class: "gauge" }));
  }
  return rows.map((row, index) => {
    const [time, part, kind, who, what] = row.children, { flame } = report.causes[index];
    const colour = kindColour(report.causes[index].kind), bar = swatch(colour);
    const label = [time, kind, who, what].map((cell) => cell.textContent).join(" · ");
    const control = make("button", { type: "button", "aria-pressed": "false", "aria-label": label },
      ...what.childNodes);
    bar.className = "bar";
    bar.style.width = `max(3px, ${(flame.calls[0][3] / report.wall_ns) * 100}%)`;
    part.after(make("td", { class: "gauge" }, make("div", {}, bar)));
    what.append(control);
    row.classList.add("cause");
    row.addEventListener("click", (event) => {
      if (event.target === control || !String(getSelection())) toggle(index + 1);
    });
    return { row, control, label, colour };
  });
}

/** @param {ReportData} report */
export function reportSections(report) {
  const answer = answerSection(), timeline = timelinePanel(report.timeline);
  const profiles = report.views.flatMap(({ flame, ...view }) => (flame ? { flame, ...view } : []));
  const rows = causeRows(answer, report, (cause) => chooseCause(cause === chosen ? 0 : cause));
  const banner = make("p", { class: "chosen", role: "status" });
  let chosen = 0;

  const graphs = chooser("Flame graph", [...profiles.map(({ name }) => name), "chosen cause"],
    (index) => {
      const profile = profiles[index];
      flames.caption.textContent = profile ? sentence(profile.summary) : rows[chosen - 1].label;
      flames.graph.show(profile ? profile.flame : report.causes[chosen - 1].flame);
    });
  const flames = flamePanel(graphs.element, false);

  /** @param {number} cause its number, or 0 for none */
  function chooseCause(cause) {
    chosen = cause;
    rows.forEach(({ row, control }, index) => {
      row.classList.toggle("is-chosen", index + 1 === cause);
      control.setAttribute("aria-pressed", String(index + 1 === cause));
    });
    banner.replaceChildren(...(cause ? [
      swatch(rows[cause - 1].colour), make("span", {}, rows[cause - 1].label),
      make("a", { href: "#flames" }, "Its stacks"), button("Show all", () => chooseCause(0)),
    ] : [make("span", { class: "note" }, rows.length ? CLICK_A_CAUSE : "")]));
    graphs.buttons[profiles.length].hidden = !cause;
    graphs.choose(cause ? profiles.length : 0);
    timeline.view.showCause(cause);
    if (cause) timeline.view.area.scrollIntoView({ block: "nearest" });
  }

  chooseCause(0);
  const extent = note(report.spans > 1 &&
    `This is the slowest span alone. The answer and “path” sum ${counted(report.spans, "span")}.`);
  return [answer, section("timeline", "Timeline", extent, banner, timeline.element),
    section("flames", "Flame graphs", note(report.is_part && WHOLE_RECORDING), flames.element),
    tablesSection(report.views), qualitySection(report)];
}
