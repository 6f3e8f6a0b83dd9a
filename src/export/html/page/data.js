/** @param {string} id */
export function textOfElement(id) {
  const element = document.getElementById(id);
  return (element && element.textContent) || "";
}

/** @type {ReportData | ComparisonData} */
export const data = JSON.parse(textOfElement("data"));

/** @param {Ref} ref */
export function textAt(ref) {
  return data.texts[ref] || "";
}

/**
 * The words for a kind of cause or state.
 * @param {string} kind
 */
export function kindWords(kind) {
  const known = "kinds" in data && data.kinds.find(([name]) => name === kind);
  return known ? known[1] : kind;
}
