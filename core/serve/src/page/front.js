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
let [wanted, across, up] = ["", "", ""];
/** Where the chosen design lay, in the first objective. @type {number | undefined} */
let place;

/** @param {string} label @param {() => void} changed @param {string} [placeholder] */
function entry(label, changed, placeholder) {
  const input = html("input", { inputmode: "decimal", value: typed.get(label), placeholder });
  input.addEventListener("input", () => {
    typed.set(label, input.value);
    changed();
  });
  return html("label", {}, label, input);
}

/** @param {string} query Names a design. */
async function saveBatch(query) {
  const address = `api/batch?${query}&${new URLSearchParams({ litres: typed.get("Volume in litres") ?? "" })}`;
  await call(address);
  html("a", { href: address, download: "" }).click();
}

/** NaN where it is no number, or one like `1,000` that can be read in two ways. @param {string} text */
function limit(text) {
  return /^-?[1-9]\d{0,2},\d{3}$/.test(text) ? NaN : Number(text.replace(",", "."));
}

/** @param {import("./main.js").Output} front */
async function draw({ name: output, hash }) {
  /** @type {{ columns: Column[], rows: any[][], cells: string[][], total: number, annotations: any }} */
  const { columns, rows, cells, total, annotations } = await json(`api/table?${new URLSearchParams({ output, hash, limit: String(MOST_DESIGNS) })}`);
  const { maximize = [], minimize = [], variables = [] } = annotations["pozzolan:front"] ?? {};
  const position = (/** @type {string} */ name) => columns.findIndex((own) => own.name === name);
  const isPlottable = (/** @type {string} */ name) => columns[position(name)]?.kind === "number";
  /** @type {string[]} */
  const objectives = [...maximize, ...minimize].filter(isPlottable);
  const numbers = [...new Set([...objectives, ...variables, ...columns.map((own) => own.name)])].filter(isPlottable);
  const [picture, recipe, status, count] = [html("div"), html("div", { id: "recipe", "aria-live": "polite" }), html("div"), html("p", { class: "quiet", role: "status" })];
  const slider = html("input", { type: "range", min: 0, "aria-label": "Design", input: () => select(kept[slider.valueAsNumber]) });
  if (![across, up].every((own) => numbers.includes(own))) [across, up] = [numbers[1] ?? numbers[0], numbers[0]];
  const gaps = rows.map((row) => Math.abs(row[position(numbers[0])] - (place ?? NaN)));
  let [chosen, kept] = [gaps.indexOf(Math.min(...gaps)), [0]];
  if (place !== undefined && !gaps.includes(0)) fill(status, html("p", { class: "warnings" }, "These are new designs, so the chosen one is another."));

  /** @param {number | undefined} row */
  function show(row) {
    if (row === undefined) return fill(recipe, html("p", {}, "There is no such design."));
    const card = (/** @type {Column} */ column, /** @type {number} */ i) =>
      cells[row][i] && html("div", {}, html("dt", {}, heading(column)), html("dd", {}, cells[row][i]));
    fill(recipe, html("h3", {}, `Design ${row + 1}`), html("dl", { class: "cards" }, ...columns.map(card)));
  }

  /** @param {number} row */
  function select(row) {
    show((chosen = row));
    place = rows[row]?.[position(numbers[0])] ?? place;
    slider.value = String(kept.indexOf(row));
    picture.querySelectorAll("circle").forEach((point) => point.classList.toggle("chosen", point.dataset.row === String(row)));
  }

  const limits = objectives.map((name) => {
    const [sign, values] = [maximize.includes(name) ? 1 : -1, rows.map((row) => row[position(name)])];
    const label = `${titled(columns[position(name)])}, at ${sign > 0 ? "least" : "most"}`;
    const bound = () => limit(typed.get(label)?.trim() || String(-sign * Infinity));
    const holds = (/** @type {number} */ row) => sign * values[row] >= sign * bound();
    return { holds, isClear: () => !Number.isNaN(bound()), input: entry(label, plot, rounded(sign > 0 ? Math.min(...values) : Math.max(...values))) };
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
        const at = { cx: x(xs[row]), cy: y(ys[row]), r: 5, "data-row": row };
        const events = { pointerenter: () => show(row), pointerleave: () => show(chosen), click: () => select(row) };
        return svg("circle", shown.has(row) ? { ...at, ...events, class: "point", fill: COLOURS[0] } : { ...at, r: 3, fill: "#c9ced6" });
      };
      plot.append(...placed.sort((a, b) => Number(shown.has(a)) - Number(shown.has(b))).map(point));
      fill(picture, plot);
    }
    [slider.max, slider.hidden, actions.hidden] = [String(kept.length - 1), rows.length < 2, kept.length === 0];
    count.textContent = total > 1 ? `${kept.length} of ${total} designs. Point at one to see it; click it, or slide, to choose it.` : "";
    limits.forEach(({ input, isClear }) => input.lastElementChild?.setAttribute("aria-invalid", String(!isClear())));
    if (limits.some((own) => !own.isClear())) count.textContent = "Write each limit as a plain number, like 1000 or 40,5.";
    select(kept.includes(chosen) ? chosen : kept[Math.floor(kept.length / 2)]);
  }

  /** @param {string[]} names */
  function turn(...names) {
    [across, up] = names;
    plot();
  }

  /** @param {string} label @param {(query: string) => Promise<void>} act */
  function action(label, act) {
    const query = () => String(new URLSearchParams({ output, hash, row: String(chosen) }));
    const click = () => act(query()).then(() => fill(status), (error) => fill(status, complaint(error)));
    return html("button", { click }, label);
  }

  const actions = html(
    "div",
    { class: "fields" },
    action("Try it in the form", async (query) => tryMix((await json(`api/design?${query}`)).inputs)),
    entry("Volume in litres", () => {}),
    action("Batch sheet", saveBatch),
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
  const controls = () => [.../** @type {NodeListOf<HTMLElement>} */ (part("designs").querySelectorAll("input, select, button"))];
  const focused = controls().findIndex((own) => own === document.activeElement);
  fill(part("designs"), ...(rows.length > 1 ? [choices, both] : [side]));
  plot();
  controls()[focused]?.focus({ preventScroll: true });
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
  if (front) await drawn([front.name, front.hash], () => draw(front));
}
