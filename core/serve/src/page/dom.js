// This builds elements. Whatever comes from the study or a plugin enters them as text, never as markup.

/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => void)>} Attributes */
/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {{ name: string, kind?: string, unit?: string | null, role?: string | null }} Column */

// An arrow key changes a closed menu at once, on the way to the option that is meant. So a change that comes
// this soon after a key waits for more. Both are in milliseconds, and were chosen by trial: a shorter wait
// starts needless runs, and a longer one feels slow.
const CHANGE_BY_KEY_WITHIN = 100;
const WAIT_FOR_MORE_KEYS = 900;

/** @template {Element} E @param {E} element @param {Attributes} attributes */
function withAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, String(value));
  }
  return element;
}

/**
 * Replaces an element's children. A child that is false or missing is left out.
 * @template {Element} E @param {E} element @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children) {
    if (child) element.append(child);
  }
  return element;
}

/**
 * An attribute that is a function listens to the event of that name. One that is false is left out.
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag @param {Attributes} attributes @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(withAttributes(document.createElement(tag), attributes), ...children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fill(withAttributes(element, attributes), ...children);
}

/** The element must be in `index.html`. @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {Column} column */
function shownName({ name, role }) {
  return role === "illustrative" ? `${name} (illustrative)` : name;
}

/** @param {Column} column */
export function heading(column) {
  const { unit } = column;
  return html("span", {}, shownName(column), " ", unit && html("span", { class: "unit" }, unit));
}

/** @param {Column} column */
export function nameWithUnit(column) {
  return column.unit ? `${shownName(column)} [${column.unit}]` : shownName(column);
}

/** Rounds to four digits, or to a whole number if that has more. @param {number | null} number */
export function rounded(number) {
  if (number === null) return "none";
  return String(Math.abs(number) >= 1000 ? Math.round(number) : Number(number.toPrecision(4)));
}

/** Writes a value as somebody would type it. @param {unknown} value */
export function plain(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/**
 * @param {string} label @param {string[]} options
 * @param {(option: string) => void} choose @param {string} [chosen]
 */
export function menu(label, options, choose, chosen) {
  const select = html("select", { "aria-label": label });
  for (const option of options) {
    select.append(html("option", { value: option, selected: option === chosen }, option));
  }
  let timer = 0;
  let lastKeyTime = -Infinity;
  select.addEventListener("keydown", (event) => {
    lastKeyTime = event.timeStamp;
  });
  select.addEventListener("change", (event) => {
    const isByKey = event.timeStamp - lastKeyTime < CHANGE_BY_KEY_WITHIN;
    clearTimeout(timer);
    timer = setTimeout(() => choose(select.value), isByKey ? WAIT_FOR_MORE_KEYS : 0);
  });
  return html("label", {}, label, select);
}

/** Sets what stands in backticks as code. @param {string} text */
export function prose(text) {
  return text.split("`").map((piece, i) => (i % 2 === 1 ? html("code", {}, piece) : piece));
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/** @param {unknown} error */
export function errorParagraph(error) {
  return html("p", { class: "error", role: "alert" }, ...prose(messageOf(error)));
}

export function outOfDateMark() {
  return html("span", { class: "stale" }, "out of date");
}
