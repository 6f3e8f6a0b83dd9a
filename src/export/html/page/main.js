import { comparisonSections } from "./comparison.js";
import { data, textOfElement } from "./data.js";
import { button, make, note } from "./dom.js";
import { reportSections } from "./report.js";

/** It follows the system until it is pressed. */
function themeButton() {
  const system = matchMedia("(prefers-color-scheme: dark)"), root = document.documentElement;
  const control = button("", () => apply(root.dataset.theme !== "dark"), { id: "theme" });
  /** @param {boolean} isDark */
  function apply(isDark) {
    root.dataset.theme = isDark ? "dark" : "light";
    control.textContent = isDark ? "Light" : "Dark";
    window.dispatchEvent(new Event("themechange"));
  }
  system.addEventListener("change", () => apply(system.matches));
  apply(system.matches);
  return control;
}

/** @param {string} text */
function copyButton(text) {
  const control = button("Copy as text", async () => {
    try {
      await navigator.clipboard.writeText(text);
      control.textContent = "Copied";
    } catch (refusal) {
      control.textContent = "The browser refused";
    }
    setTimeout(() => (control.textContent = "Copy as text"), 2000);
  });
  return control;
}

const sections = "comparison" in data ? comparisonSections(data) : reportSections(data);
const links = sections.map((part) =>
  make("a", { href: `#${part.id}` }, part.getAttribute("aria-label")));
const header = make("header", {}, make("b", {}, "wallpath"), make("nav", {}, ...links),
  copyButton(textOfElement("plain")), themeButton());

document.title = `${(data.answer[0].paragraph || [""])[0].split(". ")[0]} · wallpath`;
document.body.append(header, make("main", {}, ...sections),
  make("footer", {}, note(`Written by wallpath ${data.version}. This file needs no network.`)));
document.body.classList.add("is-ready");
