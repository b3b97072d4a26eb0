// The designs that a search found: a plot to choose from, and the chosen one's recipe.

import { call, json, onChange } from "./calls.js";
import { complaint, fill, heading, html, menu, part, rounded, svg, titled } from "./dom.js";
import { tryMix } from "./form.js";
import { COLOURS, axes } from "./plot.js";

/** @typedef {import("./dom.js").Column} Column */

const MOST_DESIGNS = 5000;
const [list, drawn] = [onChange(), onChange()];
/** What the visitor has typed, which outlives a new front. @type {Map<string, string>} */
const typed = new Map([["Volume in litres", "25"]]);
let wanted = "";

/** @param {string} label @param {() => void} changed @param {string} [placeholder] */
function entry(label, changed, placeholder) {
  const input = html("input", { inputmode: "decimal", value: typed.get(label), placeholder });
  input.addEventListener("input", () => {
    typed.set(label, input.value);
    changed();
  });
  return html("label", {}, label, input);
}

/** @param {string} output @param {number} row @param {HTMLElement} status */
async function saveBatch(output, row, status) {
  const address = `api/batch?${new URLSearchParams({ output, row: String(row), litres: typed.get("Volume in litres") ?? "" })}`;
  try {
    await call(address);
    html("a", { href: address, download: "batch.csv" }).click();
    fill(status);
  } catch (error) {
    fill(status, complaint(error));
  }
}

/** @param {string} output */
async function draw(output) {
  /** @type {{ columns: Column[], rows: any[][], cells: string[][], total: number, annotations: any }} */
  const { columns, rows, cells, total, annotations } = await json(`api/table?${new URLSearchParams({ output, limit: String(MOST_DESIGNS) })}`);
  const { maximize = [], minimize = [], variables = [] } = annotations["pozzolan:front"] ?? {};
  const position = (/** @type {string} */ name) => columns.findIndex((own) => own.name === name);
  const isPlottable = (/** @type {string} */ name) => columns[position(name)]?.kind === "number";
  /** @type {string[]} */
  const objectives = [...maximize, ...minimize].filter(isPlottable);
  const numbers = [...new Set([...objectives, ...variables, ...columns.map((own) => own.name)])].filter(isPlottable);
  const [picture, recipe, status, count] = [html("div"), html("div", { id: "recipe", "aria-live": "polite" }), html("div"), html("p", { class: "quiet", role: "status" })];
  const slider = html("input", { type: "range", min: 0, "aria-label": "Design", input: () => select(kept[slider.valueAsNumber]) });
  let [across, up, chosen, kept] = [numbers[1] ?? numbers[0], numbers[0], 0, [0]];

  /** @param {number | undefined} row */
  function show(row) {
    if (row === undefined) return fill(recipe, html("p", {}, "There is no such design."));
    const card = (/** @type {Column} */ column, /** @type {number} */ i) =>
      html("div", {}, html("dt", {}, heading(column)), html("dd", {}, cells[row][i]));
    fill(recipe, html("h3", {}, `Design ${row + 1}`), html("dl", { class: "cards" }, ...columns.map(card)));
  }

  /** @param {number} row */
  function select(row) {
    show((chosen = row));
    slider.value = String(kept.indexOf(row));
    picture.querySelectorAll("circle").forEach((point) => point.classList.toggle("chosen", point.dataset.row === String(row)));
  }

  const limits = objectives.map((name) => {
    const [sign, values] = [maximize.includes(name) ? 1 : -1, rows.map((row) => row[position(name)])];
    const label = `${titled(columns[position(name)])}, at ${sign > 0 ? "least" : "most"}`;
    const holds = (/** @type {number} */ row) => !(sign * (values[row] - Number(typed.get(label)?.trim().replace(",", ".") || NaN)) < 0);
    return { holds, input: entry(label, plot, rounded(sign > 0 ? Math.min(...values) : Math.max(...values))) };
  });

  function plot() {
    const [xs, ys] = [across, up].map((name) => rows.map((row) => row[position(name)]));
    kept = [...rows.keys()].filter((row) => limits.every(({ holds }) => holds(row))).sort((a, b) => xs[a] - xs[b]);
    const placed = [...rows.keys()].filter((row) => xs[row] !== null && ys[row] !== null);
    if (placed.length > 1 && numbers.length > 0) {
      const axis = (/** @type {string} */ name, /** @type {number[]} */ values) =>
        /** @type {[string, number[]]} */ ([titled(columns[position(name)]), placed.map((row) => values[row])]);
      const [{ plot, x, y }, shown] = [axes(axis(across, xs), axis(up, ys), 380), new Set(kept)];
      const point = (/** @type {number} */ row) => {
        const place = { cx: x(xs[row]), cy: y(ys[row]), r: 5, "data-row": row };
        const events = { pointerenter: () => show(row), pointerleave: () => show(chosen), click: () => select(row) };
        return svg("circle", shown.has(row) ? { ...place, ...events, class: "point", fill: COLOURS[0] } : { ...place, r: 3, fill: "#c9ced6" });
      };
      plot.append(...placed.sort((a, b) => Number(shown.has(a)) - Number(shown.has(b))).map(point));
      fill(picture, plot);
    }
    [slider.max, slider.hidden, actions.hidden] = [String(kept.length - 1), rows.length < 2, kept.length === 0];
    count.textContent = total > 1 ? `${kept.length} of ${total} designs. Point at one to see it; click it, or slide, to choose it.` : "";
    select(kept.includes(chosen) ? chosen : kept[Math.floor(kept.length / 2)]);
  }

  /** @param {string[]} names */
  function turn(...names) {
    [across, up] = names;
    plot();
  }

  const design = () => new Map(columns.map((column, i) => [column.name, rows[chosen][i]]));
  const actions = html(
    "div",
    { class: "fields" },
    html("button", { click: () => tryMix(design()) }, "Try it in the form"),
    entry("Volume in litres", () => {}),
    html("button", { click: () => saveBatch(output, chosen, status) }, "Batch sheet"),
  );
  const choices = html(
    "div",
    { class: "fields" },
    menu("Across", numbers, (name) => turn(name, up), across),
    menu("Up", numbers, (name) => turn(across, name), up),
    ...limits.map((own) => own.input),
  );
  const side = html("div", {}, recipe, actions, status);
  const both = html("div", { class: "columns" }, html("div", { class: "front" }, picture, slider, count), side);
  fill(part("designs"), ...(rows.length > 1 ? [choices, both] : [side]));
  plot();
}

/** @param {import("./main.js").State} state */
export async function showFronts({ nodes }) {
  const fronts = nodes.flatMap((node) => node.outputs.filter((own) => own.tag === "front").map((own) => ({ ...own, is: node.up_to_date })));
  const front = fronts.find((own) => own.name === wanted) ?? fronts[0];
  part("front").hidden = !front;
  part("designs").classList.toggle("old", !front?.is);
  await list(fronts, () => {
    const choose = (/** @type {string} */ name) => {
      wanted = name;
      showFronts(/** @type {import("./main.js").State} */ ({ nodes }));
    };
    const stale = front && !front.is && html("p", {}, html("span", { class: "stale" }, "out of date"));
    fill(part("fronts"), fronts.length > 1 && menu("From", fronts.map((own) => own.name), choose, front.name), stale);
  });
  if (front) await drawn([front.name, front.hash], () => draw(front.name));
}
