// This shows the pipeline's parameters, sends a visitor's changes, and gives the `--set` that repeats them.

import { changeDetector, fetchJson } from "./calls.js";
import { byId, fill, html, menu, messageOf, plain } from "./dom.js";

/** @typedef {import("./types.js").Param} Param */

const whenControlsChange = changeDetector();
const whenValuesChange = changeDetector();

/** @param {Record<string, unknown>} values */
async function setParams(values) {
  try {
    await fetchJson("api/params", values);
    byId("params-error").textContent = "";
  } catch (error) {
    byId("params-error").textContent = messageOf(error);
  }
}

/** @param {Param} param */
function controlFor(param) {
  const setTo = (/** @type {string} */ value) => setParams({ [param.name]: value });
  if (param.control === "menu") {
    const options = [...(param.options ?? []), param.default].map(plain);
    return menu(param.name, [...new Set(options)], setTo);
  }
  const isFixed = param.control === "fixed";
  const input = html("input", {
    inputmode: "decimal",
    disabled: isFixed,
    title: isFixed && `${plain(param.default)}: only --set can change this`,
    change: () => setTo(input.value),
  });
  return html("label", {}, param.name, input);
}

/** @param {string} word */
function quotedForShell(word) {
  return /^[\p{L}\p{N}_.=/+-]*$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** @param {Param[]} changed */
function reset(changed) {
  // The button is about to vanish, and the focus must not go with it.
  /** @type {HTMLElement | null} */ (byId("controls").querySelector(":enabled"))?.focus();
  setParams(Object.fromEntries(changed.map((param) => [param.name, null])));
}

/** @param {Param[]} params @param {string[]} assignments */
function showValues(params, assignments) {
  for (const [i, input] of byId("controls").querySelectorAll("input, select").entries()) {
    /** @type {HTMLInputElement} */ (input).value = plain(params[i].value);
  }
  const command = fill(byId("command"));
  if (assignments.length > 0) {
    const flags = assignments.map((assignment) => `--set ${quotedForShell(assignment)}`).join(" ");
    command.append("The pipeline file is unchanged. To repeat this run, add ", html("code", {}, flags), " ");
  }
  const changed = params.filter((param) => plain(param.value) !== plain(param.default));
  if (changed.length > 0) command.append(html("button", { click: () => reset(changed) }, "Reset"));
}

/** @param {import("./types.js").State} state */
export async function showControls({ params, set: assignments }) {
  byId("params").hidden = params.length === 0;
  // A new value alone does not rebuild the controls, so that the one in use keeps the focus.
  const withoutValues = params.map((param) => ({ ...param, value: null }));
  await whenControlsChange(withoutValues, () => fill(byId("controls"), ...params.map(controlFor)));
  await whenValuesChange([params, assignments], () => showValues(params, assignments));
}
