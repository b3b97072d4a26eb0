// Trying a mix.

import { inTurn, json, onChange } from "./calls.js";
import { complaint, fill, heading, html, menu, part, rounded } from "./dom.js";
import { table } from "./table.js";
import { waterfall } from "./waterfall.js";

/**
 * @typedef {import("./dom.js").Column} Column
 * @typedef {Column & { range: [number, number] | null, choices: string[], example: unknown }} Field
 * @typedef {Column & { value: number | string | null, lower: number | null, upper: number | null }} Predicted
 * @typedef {{ model: string, up_to_date: boolean, error?: string, outputs?: Predicted[], outside?: boolean,
 *   beyond?: string[], coverage?: number | null, reason?: string | null }} Said
 */

/** @type {Map<string, HTMLInputElement>} */
let inputs = new Map();
/** @type {{ model: string, output: Column } | undefined} */
let explained;
const [models, fields, subjects] = [onChange(), onChange(), onChange()];

function mix() {
  return Object.fromEntries([...inputs].map(([name, input]) => [name, input.value]));
}

/** @param {Said} said */
function cards({ model, error, outputs = [], coverage, outside, reason, up_to_date }) {
  const stale = () => !up_to_date && html("dd", { class: "quiet" }, html("span", { class: "stale" }, "out of date"));
  if (error) return [html("div", {}, html("dt", {}, model), html("dd", { class: "quiet" }, complaint(error)))];
  return outputs.map(({ name, unit, value, lower, upper }) => {
    const share = coverage ? `${rounded(100 * coverage)} % interval` : "interval";
    const without = value === null ? !reason && "No prediction for these values." : coverage && "too few tests for an interval";
    const interval = lower === null ? without : `${share}: ${rounded(lower)} to ${rounded(upper)}`;
    return html(
      "div",
      { class: outside && "outside", "data-model": model, "data-output": name, "data-value": String(value) },
      html("dt", {}, heading({ name, unit })),
      html("dd", {}, typeof value === "string" ? value : rounded(value)),
      interval ? html("dd", { class: "quiet" }, interval) : null,
      reason ? html("dd", { class: "quiet" }, reason) : null,
      model !== name && html("dd", { class: "quiet" }, `by ${model}`),
      stale(),
    );
  });
}

/** @param {Said[]} said */
function warning(said) {
  const beyond = [...new Set(said.flatMap((own) => own.beyond ?? []))];
  inputs.forEach((input, name) => input.classList.toggle("beyond", beyond.includes(name)));
  const cause = beyond.length > 0 ? `No test had such a value of ${beyond.join(", ")}.` : "Each value was tested, but never in a mix like this.";
  const [outside, tested] = [said.filter((own) => own.outside), said.filter((own) => own.coverage)];
  const whose = outside.length < tested.length ? ` of ${outside.map((own) => own.model).join(", ")}` : "";
  const text = `This mix lies outside the data${whose}. ${cause} The prediction may be far off, and beyond its interval.`;
  return outside.length > 0 && html("p", { class: "warnings" }, text);
}

const predict = inTurn(async () => {
  try {
    /** @type {{ models: Said[], inputs: Record<string, unknown> }} */
    const { models, inputs: understood } = await json("api/predict", { inputs: mix() });
    for (const [name, input] of inputs) {
      const slider = input.nextElementSibling;
      if (slider instanceof HTMLInputElement && !slider.matches(":active")) slider.value = String(understood[name]);
    }
    fill(part("predictions"), html("dl", { class: "cards predictions" }, ...models.flatMap(cards)), warning(models));
  } catch (error) {
    fill(part("predictions"), complaint(error));
  }
});

/** @param {string} id @param {(subject: { model: string, output: Column }) => Promise<Element>} draw */
function companion(id, draw) {
  return inTurn(async () => {
    if (!explained) return;
    part(id).classList.add("old");
    // The predictions already name a bad value.
    const quiet = (/** @type {Error} */ error) => html("p", { class: "quiet" }, error.message);
    fill(part(id), await draw(explained).catch(quiet)).classList.remove("old");
  });
}

const explain = companion("waterfall", async ({ model, output }) => {
  const { values } = await json("api/explain", { inputs: mix(), model });
  const own = values.filter((/** @type {any} */ row) => row.output === output.name && row.shap !== null);
  if (own.length === 0) throw new Error("There is no prediction to explain.");
  return waterfall(own, output.unit ?? "");
});

const compare = companion("nearest", async ({ model }) => {
  /** @type {{ columns: Column[], cells: string[][], inputs: Record<string, number | string> }} */
  const { columns, cells, inputs } = await json("api/nearest", { inputs: mix(), model });
  const line = (/** @type {Column} */ column, /** @type {number} */ i) => {
    const own = inputs[column.name] ?? "";
    return [heading(column), html("strong", {}, typeof own === "number" ? rounded(own) : own), ...cells.map((row) => row[i])];
  };
  const heads = [{ name: "", kind: "text" }, ...["this mix", ...cells.map((_, i) => `${i + 1}`)].map((name) => ({ name, kind: "number" }))];
  const isMeasured = (/** @type {number} */ i) => Number(!(columns[i].name in inputs));
  return table(heads, [...columns.keys()].sort((a, b) => isMeasured(b) - isMeasured(a)).map((i) => line(columns[i], i)));
});

function update() {
  part("from-design").hidden = true;
  return Promise.all([predict(), explain(), compare()]);
}

/** @param {Field} field @param {number} position @param {string | undefined} typed */
function field({ name, kind, unit, range, choices, example }, position, typed) {
  const [id, isText] = [`field-${position}`, kind !== "number"];
  if (kind === "boolean") [range, choices, example] = [null, ["true", "false"], Boolean(example)];
  const value = typed ?? String(typeof example === "number" ? Number(example.toPrecision(12)) : (example ?? (isText ? "" : 0)));
  const input = html("input", { id, name, value, "data-unit": unit ?? "", inputmode: !isText && "decimal", list: isText && `${id}-choices`, autocomplete: "off", "aria-describedby": `${id}-range` });
  const [min, max] = range ?? [0, 0];
  const slider = html("input", { type: "range", min, max, step: "any", tabindex: -1, "aria-hidden": true, disabled: min === max });
  slider.addEventListener("input", () => {
    input.value = String(Math.min(max, Math.max(min, Number(rounded(slider.valueAsNumber)))));
    update();
  });
  input.addEventListener("input", update);
  inputs.set(name, input);
  const tested = range ? `tested ${rounded(min)} to ${rounded(max)}` : isText ? (choices.length <= 3 ? choices.join(" or ") : `${choices.length} tested`) : "no tests";
  const options = html("datalist", { id: `${id}-choices` }, ...choices.map((choice) => html("option", { value: choice })));
  return html("div", {}, html("label", { for: id }, heading({ name, unit })), input, isText ? options : slider, html("small", { id: `${id}-range` }, tested));
}

/** @param {Record<string, unknown>} design Values by the names of their fields. */
export async function tryMix(design) {
  inputs.forEach((input, name) => (input.value = String(design[name] ?? input.value)));
  const kept = [...inputs].filter(([name]) => !(name in design)).map(([name, input]) => `${name} = ${input.value}`);
  part("from-design").hidden = kept.length === 0;
  part("from-design").textContent = `The form keeps ${kept.join(", ")}, which the design does not give. So its predictions may differ from the design's.`;
  part("try").scrollIntoView();
  inputs.values().next().value?.focus({ preventScroll: true });
  await update();
}

/** @param {import("./main.js").State} state */
export function showForm({ nodes }) {
  const own = nodes.filter((node) => node.outputs.some((output) => output.kind === "model"));
  return models(own.map((node) => [node.outputs, node.up_to_date]), async () => {
    /** @type {{ fields: Field[], models: { model: string, outputs: Column[], tests: number | null }[] }} */
    const form = await json("api/form");
    part("try").hidden = form.fields.length === 0;
    await fields(form.fields, () => {
      const [before, focused] = [inputs, document.activeElement];
      inputs = new Map();
      const typed = (/** @type {Field} */ { name, unit }) => (before.get(name)?.dataset.unit === (unit ?? "") ? before.get(name)?.value : undefined);
      fill(part("fields"), ...form.fields.map((own, i) => field(own, i, typed(own))));
      before.forEach((input, name) => input === focused && inputs.get(name)?.focus());
    });
    const tested = form.models.filter((model) => model.tests !== null);
    const all = tested.flatMap(({ model, outputs }) => outputs.filter((own) => own.kind === "number").map((output) => ({ model, output })));
    await subjects(all, () => {
      const labels = all.map(({ model, output }) => (model === output.name ? model : `${output.name} by ${model}`));
      const choose = (/** @type {string} */ label) => {
        explained = all[labels.indexOf(label)];
        update();
      };
      explained = all[0];
      part("around").hidden = all.length === 0;
      fill(part("explained"), all.length > 1 && menu("Explain", labels, choose));
    });
    if (form.fields.length > 0) await update();
  });
}
