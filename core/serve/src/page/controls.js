// The pipeline's parameters.

import { json, onChange } from "./calls.js";
import { fill, html, menu, part } from "./dom.js";

const [controls, command] = [onChange(), onChange()];

/** @param {unknown} value */
function plain(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** @param {Record<string, unknown>} values */
async function set(values) {
  try {
    await json("api/params", values);
    part("params-error").textContent = "";
  } catch (error) {
    part("params-error").textContent = /** @type {Error} */ (error).message;
  }
}

/** @param {import("./main.js").Param} param */
function control({ name, control, options = [], default: usual }) {
  if (control === "menu") return menu(name, [...new Set([...options, usual].map(plain))], (value) => set({ [name]: value }));
  const input = html("input", {
    inputmode: "decimal",
    disabled: control === "fixed",
    title: control === "fixed" && `${plain(usual)}: only --set can change this`,
    change: () => set({ [name]: input.value }),
  });
  return html("label", {}, name, input);
}

/** As a shell takes it. @param {string} word */
function quoted(word) {
  return /^[\p{L}\p{N}_.=/+-]*$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** @param {import("./main.js").State} state */
export async function showControls({ params, set: assignments }) {
  part("params").hidden = params.length === 0;
  const shape = params.map((param) => ({ ...param, value: null }));
  await controls(shape, () => fill(part("controls"), ...params.map(control)));
  await command([params, assignments], () => {
    part("controls").querySelectorAll("input, select").forEach((input, i) => {
      /** @type {HTMLInputElement} */ (input).value = plain(params[i].value);
    });
    const changed = params.filter((own) => plain(own.value) !== plain(own.default));
    const reset = () => {
      /** @type {HTMLElement | null} */ (part("controls").querySelector(":enabled"))?.focus();
      set(Object.fromEntries(changed.map((own) => [own.name, null])));
    };
    const flags = html("code", {}, assignments.map((own) => `--set ${quoted(own)}`).join(" "));
    fill(
      part("command"),
      ...(assignments.length > 0 ? ["The pipeline file is unchanged. To repeat this run, add ", flags, " "] : []),
      changed.length > 0 && html("button", { click: reset }, "Reset"),
    );
  });
}
