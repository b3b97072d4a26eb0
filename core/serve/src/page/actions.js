// This offers the actions that plugins declare: a panel for each on a prediction, and a button for each on a
// design. It knows their views, and nothing of what they compute.

import { call, fetchJson, oneAtATime } from "./calls.js";
import { fill, heading, html, messageOf, plain, prose, rounded } from "./dom.js";
import { typedValues } from "./fields.js";
import { table } from "./table.js";
import { waterfall } from "./waterfall.js";

/** @typedef {import("./types.js").Action} Action */
/** @typedef {import("./types.js").ActionResult} ActionResult */
/** @typedef {import("./types.js").Question} Question */
/** @typedef {{ model: string, output: import("./dom.js").Column }} Subject One output of one model. */

/** A browser opens six connections to a server. This leaves some for the state and the predictions. */
const MOST_CALLS_AT_ONCE = 3;

let runningCalls = 0;
/** @type {((value: void) => void)[]} */
const waitingCalls = [];
/** What the visitor has answered outlives the panel or the button. @type {Map<string, string>} */
const answers = new Map();

/** @param {Action} action @param {Question} question */
function answerKey(action, question) {
  return JSON.stringify([action.name, question.setting]);
}

/** @param {Action} action @param {Question} question */
function answerTo(action, question) {
  return answers.get(answerKey(action, question)) ?? plain(question.initial ?? "");
}

/** @param {Action} action */
function answersTo(action) {
  const entries = action.questions.map((question) => [question.setting, answerTo(action, question)]);
  return Object.fromEntries(entries);
}

/** @param {Action} action @param {() => void} [changed] */
export function questionFields(action, changed) {
  return action.questions.map((question) => {
    const inputmode = typeof question.initial === "number" && "decimal";
    const box = html("input", { inputmode, value: answerTo(action, question) });
    box.addEventListener("input", () => {
      answers.set(answerKey(action, question), box.value);
      changed?.();
    });
    return html("label", {}, question.label, box);
  });
}

/** @param {Action} action */
function addressOf(action) {
  return `api/${encodeURIComponent(action.name)}`;
}

/** @param {Action} action @param {string} query This names a design. */
export async function saveResult(action, query) {
  const address = `${addressOf(action)}?${query}&${new URLSearchParams(answersTo(action))}`;
  // A link alone would save a refusal as if it were the file.
  await call(address);
  html("a", { href: address, download: "" }).click();
}

/** @param {Action} action @param {string} model @returns {Promise<ActionResult>} */
async function fetchResult(action, model) {
  while (runningCalls >= MOST_CALLS_AT_ONCE) {
    await new Promise((resolve) => waitingCalls.push(resolve));
  }
  runningCalls += 1;
  try {
    return await fetchJson(addressOf(action), { ...answersTo(action), inputs: typedValues(), model });
  } finally {
    runningCalls -= 1;
    waitingCalls.shift()?.();
  }
}

/** Gives each column of the result a line, with the typed value first. @param {ActionResult} result */
function comparison({ columns, cells, inputs }) {
  const measuredLines = [];
  const inputLines = [];
  for (const [i, column] of columns.entries()) {
    const typed = inputs[column.name] ?? "";
    const shown = html("strong", {}, typeof typed === "number" ? rounded(typed) : String(typed));
    const line = [heading(column), shown, ...cells.map((row) => row[i])];
    if (column.name in inputs) inputLines.push(line);
    else measuredLines.push(line);
  }
  const names = ["this mix", ...cells.map((_, i) => String(i + 1))];
  const heads = [{ name: "", kind: "text" }, ...names.map((name) => ({ name, kind: "number" }))];
  return table(heads, [...measuredLines, ...inputLines]);
}

/** @param {Action} action @param {ActionResult} result @param {Subject} subject */
function draw({ view }, result, { output }) {
  if (view === "waterfall") {
    const known = result.values.filter((row) => row.shap !== null);
    // A class is explained by the probability of the likeliest one.
    const isClass = output.kind === "text";
    const likeliest = known.reduce((best, row) => (row.prediction > best.prediction ? row : best), known[0]);
    const name = isClass ? likeliest?.output : output.name;
    const shares = known.filter((row) => row.output === name);
    if (shares.length === 0) throw new Error("There is no prediction to explain.");
    const plot = waterfall(shares, output.unit ?? "");
    return isClass ? html("div", {}, html("p", { class: "quiet" }, name), plot) : plot;
  }
  return view === "comparison" ? comparison(result) : table(result.columns, result.cells);
}

/**
 * Each panel updates at its own pace, so a slow action holds up nothing else.
 * @param {Action} action @param {() => Subject | undefined} chosenSubject
 */
export function actionPanel(action, chosenSubject) {
  const body = html("div");
  const update = oneAtATime(async () => {
    const subject = chosenSubject();
    if (!subject) return;
    body.classList.add("old");
    try {
      fill(body, draw(action, await fetchResult(action, subject.model), subject));
    } catch (error) {
      // This is no alert, because the predictions already announce a value that cannot be read.
      fill(body, html("p", { class: "quiet" }, ...prose(messageOf(error))));
    }
    body.classList.remove("old");
  });
  const element = html(
    "div",
    { "data-action": action.name },
    html("h3", {}, action.label || action.name),
    html("div", { class: "fields" }, ...questionFields(action, update)),
    body,
  );
  return { element, update };
}
