// This shows one front: a plot of its designs, limits on its objectives, and the chosen design with its
// actions. The front's annotation says which columns are objectives.

import { questionFields, saveResult } from "./actions.js";
import { fetchJson } from "./calls.js";
import { errorParagraph, fill, heading, html, menu, nameWithUnit, rounded, svg } from "./dom.js";
import { tryDesign } from "./form.js";
import { COLOURS, axes } from "./plot.js";

/** @typedef {import("./types.js").Action} Action */

const PLOT_HEIGHT = 380;
const EXCLUDED_COLOUR = "#c9ced6";

/** What the visitor has chosen outlives a front, since each run may bring a new one. */
const remembered = {
  across: "",
  up: "",
  /** The limits as they were typed, by their labels. @type {Map<string, string>} */
  limits: new Map(),
  /** The chosen design had this value of the first objective. @type {number | undefined} */
  leadingValue: undefined,
};

/** A field in which the visitor says how bad one objective may be. */
class Limit {
  /**
   * @param {string} name
   * @param {number[]} values @param {boolean} isMaximized @param {() => void} changed
   */
  constructor(name, values, isMaximized, changed) {
    const label = `${name}, at ${isMaximized ? "least" : "most"}`;
    const worst = isMaximized ? Math.min(...values) : Math.max(...values);
    const value = remembered.limits.get(label);
    this.values = values;
    this.isMaximized = isMaximized;
    this.box = html("input", { inputmode: "decimal", value, placeholder: rounded(worst) });
    this.box.addEventListener("input", () => {
      remembered.limits.set(label, this.box.value);
      changed();
    });
    this.element = html("label", {}, label, this.box);
  }

  /** It is NaN for what is no number, or one like `1,000` that can be read in two ways. */
  bound() {
    const text = this.box.value.trim();
    if (text === "") return this.isMaximized ? -Infinity : Infinity;
    return /^-?[1-9]\d{0,2},\d{3}$/.test(text) ? NaN : Number(text.replace(",", "."));
  }

  /** @param {number} row */
  admits(row) {
    return this.isMaximized ? this.values[row] >= this.bound() : this.values[row] <= this.bound();
  }
}

export class FrontView {
  picture = html("div");
  slider = html("input", { type: "range", min: 0, "aria-label": "Design" });
  caption = html("p", { class: "quiet", role: "status" });
  details = html("div", { id: "design", "aria-live": "polite" });
  buttons = html("div", { class: "fields" });
  message = html("div");
  /** These rows are within the limits, from left to right. @type {number[]} */
  admitted = [];

  /**
   * @param {string} query This names the front in a call.
   * @param {import("./types.js").TablePage} page @param {Action[]} actions
   */
  constructor(query, page, actions) {
    this.query = query;
    this.page = page;
    const { maximize = [], minimize = [], variables = [] } = page.annotations["pozzolan:front"] ?? {};
    const numeric = page.columns.filter((column) => column.kind === "number").map((column) => column.name);
    const isNumeric = (/** @type {string} */ name) => numeric.includes(name);
    const objectives = [...maximize, ...minimize].filter(isNumeric);
    /** @type {string[]} */
    this.plottable = [...new Set([...objectives, ...variables.filter(isNumeric), ...numeric])];
    this.limits = objectives.map((name) => {
      return new Limit(this.labelOf(name), this.valuesOf(name), maximize.includes(name), () => this.redraw());
    });
    if (!isNumeric(remembered.across) || !isNumeric(remembered.up)) {
      remembered.up = this.plottable[0];
      remembered.across = this.plottable[1] ?? this.plottable[0];
    }
    this.chosen = this.rowClosestToLastChoice();
    this.slider.addEventListener("input", () => this.choose(this.admitted[this.slider.valueAsNumber]));
    this.addButtons(actions);
  }

  /** @param {string} name */
  positionOf(name) {
    return this.page.columns.findIndex((column) => column.name === name);
  }

  /** @param {string} name */
  labelOf(name) {
    return nameWithUnit(this.page.columns[this.positionOf(name)]);
  }

  /** @param {string} name @returns {number[]} */
  valuesOf(name) {
    const position = this.positionOf(name);
    return this.page.rows.map((row) => row[position]);
  }

  /** Gives -1 if the visitor has not seen a front before. */
  rowClosestToLastChoice() {
    const last = remembered.leadingValue;
    if (last === undefined) return -1;
    const gaps = this.valuesOf(this.plottable[0]).map((value) => Math.abs(value - last));
    if (!gaps.includes(0)) {
      const text = "These are new designs, so the chosen one is another.";
      fill(this.message, html("p", { class: "warnings" }, text));
    }
    return gaps.indexOf(Math.min(...gaps));
  }

  /** @param {Action[]} actions */
  addButtons(actions) {
    this.addButton("Try it in the form", async (query) => {
      const { inputs } = await fetchJson(`api/design?${query}`);
      await tryDesign(inputs);
    });
    for (const action of actions) {
      this.buttons.append(...questionFields(action));
      this.addButton(action.label || action.name, (query) => saveResult(action, query));
    }
  }

  /**
   * @param {string} label
   * @param {(query: string) => Promise<void>} act It gets the chosen design's query.
   */
  addButton(label, act) {
    const click = async () => {
      try {
        await act(`${this.query}&row=${this.chosen}`);
        fill(this.message);
      } catch (error) {
        fill(this.message, errorParagraph(error));
      }
    };
    this.buttons.append(html("button", { click }, label));
  }

  /** A single design needs no plot and no limits. @param {HTMLElement} container */
  showIn(container) {
    const side = html("div", {}, this.details, this.buttons, this.message);
    if (this.page.rows.length > 1) {
      const menus = [this.axisMenu("Across", "across"), this.axisMenu("Up", "up")];
      const plot = html("div", { class: "front" }, this.picture, this.slider, this.caption);
      fill(
        container,
        html("div", { class: "fields" }, ...menus, ...this.limits.map((limit) => limit.element)),
        html("div", { class: "columns" }, plot, side),
      );
    } else {
      fill(container, side);
    }
    this.redraw();
  }

  /** @param {string} label @param {"across" | "up"} axis */
  axisMenu(label, axis) {
    const choose = (/** @type {string} */ name) => {
      remembered[axis] = name;
      this.redraw();
    };
    return menu(label, this.plottable, choose, remembered[axis]);
  }

  redraw() {
    const xs = this.valuesOf(remembered.across);
    const rows = [...xs.keys()].filter((row) => this.limits.every((limit) => limit.admits(row)));
    this.admitted = rows.sort((left, right) => xs[left] - xs[right]);
    this.drawPlot(xs, this.valuesOf(remembered.up));
    this.slider.max = String(rows.length - 1);
    this.buttons.hidden = rows.length === 0;
    let caption = `${rows.length} of ${this.page.total} designs. `;
    caption += "Point at one to see it; click it, or slide, to choose it.";
    for (const limit of this.limits) {
      const isUnreadable = Number.isNaN(limit.bound());
      limit.box.setAttribute("aria-invalid", String(isUnreadable));
      if (isUnreadable) caption = "Write each limit as a plain number, like 1000 or 40,5.";
    }
    this.caption.textContent = caption;
    this.choose(rows.includes(this.chosen) ? this.chosen : rows[Math.floor(rows.length / 2)]);
  }

  /** @param {number[]} xs @param {number[]} ys */
  drawPlot(xs, ys) {
    const rows = [...xs.keys()].filter((row) => xs[row] !== null && ys[row] !== null);
    if (rows.length < 2 || this.plottable.length === 0) return;
    const across = { label: this.labelOf(remembered.across), values: rows.map((row) => xs[row]) };
    const up = { label: this.labelOf(remembered.up), values: rows.map((row) => ys[row]) };
    const { plot, x, y } = axes(across, up, PLOT_HEIGHT);
    const admitted = new Set(this.admitted);
    const excludedPoints = [];
    const admittedPoints = [];
    for (const row of rows) {
      const place = { cx: x(xs[row]), cy: y(ys[row]), "data-row": row };
      if (admitted.has(row)) admittedPoints.push(this.point(row, place));
      else excludedPoints.push(svg("circle", { ...place, r: 3, fill: EXCLUDED_COLOUR }));
    }
    // What comes last is drawn on top.
    plot.append(...excludedPoints, ...admittedPoints);
    fill(this.picture, plot);
  }

  /** @param {number} row @param {import("./dom.js").Attributes} place */
  point(row, place) {
    return svg("circle", {
      ...place,
      r: 5,
      class: "point",
      fill: COLOURS[0],
      pointerenter: () => this.showDetails(row),
      pointerleave: () => this.showDetails(this.chosen),
      click: () => this.choose(row),
    });
  }

  /** @param {number} row It is undefined where the limits admit no design. */
  choose(row) {
    this.chosen = row;
    this.showDetails(row);
    remembered.leadingValue = this.valuesOf(this.plottable[0])[row] ?? remembered.leadingValue;
    this.slider.value = String(this.admitted.indexOf(row));
    for (const point of this.picture.querySelectorAll("circle")) {
      point.classList.toggle("chosen", point.dataset.row === String(row));
    }
  }

  /** @param {number | undefined} row */
  showDetails(row) {
    if (row === undefined) {
      fill(this.details, html("p", {}, "There is no such design."));
      return;
    }
    const cards = html("dl", { class: "cards" });
    for (const [i, column] of this.page.columns.entries()) {
      const cell = this.page.cells[row][i];
      if (cell) cards.append(html("div", {}, html("dt", {}, heading(column)), html("dd", {}, cell)));
    }
    fill(this.details, html("h3", {}, `Design ${row + 1}`), cards);
  }
}
