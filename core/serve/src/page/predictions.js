// This shows each model's prediction for the typed values, and warns where they lie outside its data.

import { fetchJson, oneAtATime } from "./calls.js";
import { byId, errorParagraph, fill, heading, html, outOfDateMark, rounded } from "./dom.js";
import { markBeyond, moveSliders, typedValues } from "./fields.js";

/** @typedef {import("./types.js").Prediction} Prediction */
/** @typedef {import("./types.js").Predicted} Predicted */

/** @param {import("./dom.js").Child} content */
function note(content) {
  return content ? html("dd", { class: "quiet" }, content) : null;
}

/** @param {Predicted} output @param {Prediction} prediction */
function describeInterval({ value, lower, upper }, { coverage, reason }) {
  if (lower !== null) {
    const name = coverage ? `${rounded(100 * coverage)} % interval` : "interval";
    return `${name}: ${rounded(lower)} to ${rounded(upper)}`;
  }
  if (value === null) return reason ? null : "No prediction for these values.";
  return coverage ? "too few tests for an interval" : null;
}

/** @param {number} probability */
function percent(probability) {
  if (probability < 0.005) return "under 1 %";
  return probability > 0.995 ? "over 99 %" : `${Math.round(100 * probability)} %`;
}

/** @param {Prediction} prediction */
function describeClasses({ classes = [] }) {
  const known = classes.filter(({ value }) => value !== null).sort((a, b) => Number(b.value) - Number(a.value));
  return known.map(({ name, value }) => note(`${name}: ${percent(Number(value))}`));
}

/** @param {Predicted} output @param {Prediction} prediction */
function outputCard(output, prediction) {
  const { name, value } = output;
  const { model, outside } = prediction;
  return html(
    "div",
    { class: outside && "outside", "data-model": model, "data-output": name, "data-value": String(value) },
    html("dt", {}, heading(output)),
    html("dd", {}, typeof value === "string" ? value : rounded(value)),
    note(describeInterval(output, prediction)),
    ...describeClasses(prediction),
    note(prediction.reason),
    note(model !== name && `by ${model}`),
    note(!prediction.up_to_date && outOfDateMark()),
  );
}

/** @param {Prediction} prediction */
function modelCards(prediction) {
  const { model, error, outputs = [] } = prediction;
  if (error) return [html("div", {}, html("dt", {}, model), note(errorParagraph(error)))];
  return outputs.map((output) => outputCard(output, prediction));
}

/** @param {Prediction[]} predictions @param {string[]} beyond The inputs whose values no test had. */
function outsideWarning(predictions, beyond) {
  const outside = predictions.filter((prediction) => prediction.outside).map(({ model }) => model);
  if (outside.length === 0) return null;
  // The models are named only if others that were fitted on tests, and so have intervals, do not agree.
  const fitted = predictions.filter((prediction) => prediction.coverage);
  const whose = outside.length < fitted.length ? ` of ${outside.join(", ")}` : "";
  let cause = "Each value was tested, but never in a mix like this.";
  if (beyond.length > 0) cause = `No test had such a value of ${beyond.join(", ")}.`;
  const effect = `The prediction may be far off${fitted.length > 0 ? ", and beyond its interval" : ""}.`;
  return html("p", { class: "warnings" }, `This mix lies outside the data${whose}. ${cause} ${effect}`);
}

export const updatePredictions = oneAtATime(async () => {
  try {
    /** @type {{ models: Prediction[], inputs: Record<string, unknown> }} */
    const { models, inputs } = await fetchJson("api/predict", { inputs: typedValues() });
    const beyond = [...new Set(models.flatMap((prediction) => prediction.beyond ?? []))];
    moveSliders(inputs);
    markBeyond(beyond);
    const cards = html("dl", { class: "cards predictions" }, ...models.flatMap(modelCards));
    fill(byId("predictions"), cards, outsideWarning(models, beyond));
  } catch (error) {
    fill(byId("predictions"), errorParagraph(error));
  }
});
