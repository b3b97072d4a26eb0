// Builds elements. Whatever comes from the study enters them as text.

/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => void)>} Attributes */
/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {{ name: string, kind?: string, unit?: string | null }} Column */

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Child[]} children */
function dressed(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, String(value));
  }
  return fill(element, ...children);
}

/** @template {Element} E @param {E} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
  return element;
}

/**
 * An attribute that is a function listens to the event of that name.
 * @template {keyof HTMLElementTagNameMap} T @param {T} tag @param {Attributes} attributes @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return dressed(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes = {}, ...children) {
  return dressed(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id */
export function part(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {Column} column */
export function heading({ name, unit }) {
  return html("span", {}, name, " ", unit && html("span", { class: "unit" }, unit));
}

/** @param {Column} column */
export function titled({ name, unit }) {
  return unit ? `${name} [${unit}]` : name;
}

/** To four digits, or whole. @param {number | null} number */
export function rounded(number) {
  if (number === null) return "none";
  return String(Math.abs(number) >= 1000 ? Math.round(number) : Number(number.toPrecision(4)));
}

/** @param {string} label @param {string[]} options @param {(value: string) => void} choose @param {string} [chosen] */
export function menu(label, options, choose, chosen) {
  const listed = options.map((option) => html("option", { value: option, selected: option === chosen }, option));
  let [timer, keyed] = [0, -Infinity];
  // An arrow key changes a closed menu at once, on the way to the option that is meant.
  const change = (/** @type {Event} */ event) => {
    clearTimeout(timer);
    timer = setTimeout(() => choose(select.value), event.timeStamp - keyed < 100 ? 900 : 0);
  };
  const select = html("select", { "aria-label": label, change, keydown: (event) => (keyed = event.timeStamp) }, ...listed);
  return html("label", {}, label, select);
}

/** What stands in backticks is set as code. @param {string} text */
export function prose(text) {
  return text.split("`").map((piece, i) => (i % 2 ? html("code", {}, piece) : piece));
}

/** @param {unknown} error */
export function complaint(error) {
  return html("p", { class: "error", role: "alert" }, ...prose(error instanceof Error ? error.message : String(error)));
}
