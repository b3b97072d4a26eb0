// These are the form's fields: a box for each input of the models, with a slider or a list of choices.

import { byId, fill, heading, html, rounded } from "./dom.js";

/** @typedef {import("./types.js").Field} Field */

/** Up to this many choices are spelt out under their field. */
const MOST_NAMED_CHOICES = 3;
/** An example keeps this many digits, which drops the noise of a conversion between units. */
const EXAMPLE_DIGITS = 12;

/** The boxes, by the names of their fields. @type {Map<string, HTMLInputElement>} */
let boxes = new Map();

export function typedValues() {
  return Object.fromEntries([...boxes].map(([name, box]) => [name, box.value]));
}

/** A field that `values` lacks keeps what it has. @param {Record<string, unknown>} values */
export function enterValues(values) {
  for (const [name, box] of boxes) {
    box.value = String(values[name] ?? box.value);
  }
  boxes.values().next().value?.focus({ preventScroll: true });
}

/** @param {Record<string, unknown>} values These are the typed values, as the server has read them. */
export function moveSliders(values) {
  for (const [name, box] of boxes) {
    const slider = box.nextElementSibling;
    if (slider instanceof HTMLInputElement && !slider.matches(":active")) slider.value = String(values[name]);
  }
}

/** @param {string[]} names */
export function markBeyond(names) {
  for (const [name, box] of boxes) {
    box.classList.toggle("beyond", names.includes(name));
  }
}

/**
 * What was typed stays, unless its field has a new unit.
 * @param {Field[]} fields @param {() => void} changed
 */
export function showFields(fields, changed) {
  const earlierBoxes = boxes;
  const focusedName = [...earlierBoxes].find(([, box]) => box === document.activeElement)?.[0];
  boxes = new Map();
  const container = fill(byId("fields"));
  for (const [i, given] of fields.entries()) {
    const field = given.kind === "boolean" ? asChoiceOfTwo(given) : given;
    const earlier = earlierBoxes.get(field.name);
    const value = earlier?.dataset.unit === (field.unit ?? "") ? earlier.value : startingValue(field);
    container.append(buildField(field, `field-${i}`, value, changed));
  }
  if (focusedName !== undefined) boxes.get(focusedName)?.focus();
}

/** @param {Field} field @returns {Field} */
function asChoiceOfTwo(field) {
  return { ...field, range: null, choices: ["true", "false"], example: Boolean(field.example) };
}

/** @param {Field} field */
function startingValue({ kind, range, example }) {
  if (typeof example === "number") return String(Number(example.toPrecision(EXAMPLE_DIGITS)));
  if (example !== null) return String(example);
  if (range) return rounded((range[0] + range[1]) / 2);
  return kind === "number" ? "0" : "";
}

/** @param {Field} field */
function describeTested({ kind, range, choices }) {
  if (range) return `tested ${rounded(range[0])} to ${rounded(range[1])}`;
  if (kind === "number") return "no tests";
  return choices.length <= MOST_NAMED_CHOICES ? choices.join(" or ") : `${choices.length} tested`;
}

/** @param {Field} field @param {string} id @param {string} value @param {() => void} changed */
function buildField(field, id, value, changed) {
  const isNumber = field.kind === "number";
  const box = html("input", {
    id,
    name: field.name,
    value,
    inputmode: isNumber && "decimal",
    list: !isNumber && `${id}-choices`,
    autocomplete: "off",
    "data-unit": field.unit ?? "",
    "aria-describedby": `${id}-range`,
    input: changed,
  });
  boxes.set(field.name, box);
  const options = field.choices.map((choice) => html("option", { value: choice }));
  return html(
    "div",
    {},
    html("label", { for: id }, heading(field)),
    box,
    isNumber ? buildSlider(field, box, changed) : html("datalist", { id: `${id}-choices` }, ...options),
    html("small", { id: `${id}-range` }, describeTested(field)),
  );
}

/**
 * The slider is for the mouse alone. The keyboard and screen readers have the box.
 * @param {Field} field @param {HTMLInputElement} box @param {() => void} changed
 */
function buildSlider(field, box, changed) {
  const [min, max] = field.range ?? [0, 0];
  const slider = html("input", { type: "range", min, max, step: "any", tabindex: -1, "aria-hidden": true });
  slider.disabled = min === max;
  slider.addEventListener("input", () => {
    // Rounding must not push an end of the range outside it.
    box.value = String(Math.min(max, Math.max(min, Number(rounded(slider.valueAsNumber)))));
    changed();
  });
  return slider;
}
