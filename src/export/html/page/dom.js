// Elements are built from text and other elements only, so no name is ever parsed as markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string | null)[]} children
 */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children) if (child !== null) element.append(child);
  return element;
}

/** @param {string} label @param {() => void} action @param {Record<string, string>} attributes */
export function button(label, action, attributes = {}) {
  const element = make("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", action);
  return element;
}

/** @param {string} label @param {(words: string) => void} action */
export function searchBox(label, action) {
  const box = make("input", { type: "search", placeholder: label, "aria-label": label });
  box.addEventListener("input", () => action(box.value.trim().toLowerCase()));
  return box;
}

/**
 * Buttons of which one is pressed.
 * @param {string} label @param {string[]} names @param {(index: number) => void} action
 */
export function chooser(label, names, action) {
  const buttons = names.map((name, index) => button(name, () => choose(index)));
  /** @param {number} chosen */
  function choose(chosen) {
    buttons.forEach((each, index) => each.setAttribute("aria-pressed", String(index === chosen)));
    action(chosen);
  }
  const element = make("div", { class: "chooser", role: "group", "aria-label": label }, ...buttons);
  return { element, buttons, choose };
}

/** @param {string} id @param {string} title @param {(Node | null)[]} children */
export function section(id, title, ...children) {
  return make("section", { id, "aria-label": title }, make("h2", {}, title), ...children);
}

/** @param {(string | false | 0)[]} sentences */
export function note(...sentences) {
  return make("p", { class: "note" }, sentences.filter(Boolean).join(" "));
}

/** @param {string} colour the name of a variable in colours.css */
export function swatch(colour) {
  const element = make("span", { class: "swatch" });
  element.style.background = `var(--${colour})`;
  return element;
}

/** @param {[colour: string, words: string][]} entries */
export function legend(entries) {
  const items = entries.map(([colour, words]) => make("li", {}, swatch(colour), words));
  return make("ul", { class: "legend" }, ...items);
}

/** @param {HTMLElement} element @param {Record<string, () => void>} actions by key */
export function onKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !actions[event.key]) return;
    event.preventDefault();
    actions[event.key]();
  });
}
