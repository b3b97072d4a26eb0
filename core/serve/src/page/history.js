// This is the part "History". For each node that gives scores, it plots the leading score over the runs.

import { fetchJson } from "./calls.js";
import { byId, fill, html, nameWithUnit, rounded, svg } from "./dom.js";
import { COLOURS, axes } from "./plot.js";
import { table } from "./table.js";

/**
 * In a table of scores, the columns at `keys` tell the rows apart, and that at `least` is the leading score.
 * @typedef {import("./dom.js").Column} Column
 * @typedef {{ node: string, columns: Column[], keys: number[], least: number | null, rows: any[][] }} Scores
 * @typedef {{ started: string, params: Record<string, unknown>, scores: Scores[] }} Run
 * @typedef {{ name: string, values: (number | null)[] }} Series It has one row's value in each run.
 */

const MOST_SERIES = 12;
const PLOT_HEIGHT = 260;

/** A table that scores several targets gives each row its unit. @param {Scores} scores @param {any[]} row */
function unitOf({ columns }, row) {
  return row[columns.findIndex((column) => column.name === "unit")] ?? "";
}

/** @param {Scores} scores @returns {Column | undefined} */
function leadingScore({ columns, keys, least }) {
  if (least !== null) return columns[least];
  return columns.find((column, i) => column.kind === "number" && !keys.includes(i));
}

/** @param {Scores} scores @param {any[]} row @param {Column} score */
function nameOfRow({ keys }, row, score) {
  return keys.flatMap((key) => row[key] ?? []).join(", ") || score.name;
}

/** @param {Scores | undefined} scores @param {string} name @param {Column} score @returns {number | null} */
function valueIn(scores, name, score) {
  if (!scores) return null;
  const position = scores.columns.findIndex((column) => nameWithUnit(column) === nameWithUnit(score));
  return scores.rows.find((row) => nameOfRow(scores, row, score) === name)?.[position] ?? null;
}

/**
 * Follows each row that any run had in that unit, or the latest of them if there are too many.
 * @param {Run[]} runs @param {string} node @param {Column} score @param {string} unit @returns {Series[]}
 */
function seriesOf(runs, node, score, unit) {
  const names = [];
  for (const scores of runs.flatMap((run) => run.scores)) {
    if (scores.node !== node) continue;
    const rows = scores.rows.filter((row) => unitOf(scores, row) === unit);
    names.push(...rows.map((row) => nameOfRow(scores, row, score)));
  }
  const latest = [...new Set([...names].reverse())].slice(0, MOST_SERIES);
  const shown = [...new Set(names)].filter((name) => latest.includes(name));
  const tables = runs.map((run) => run.scores.find((scores) => scores.node === node));
  return shown.map((name) => ({ name, values: tables.map((scores) => valueIn(scores, name, score)) }));
}

/** @param {Series[]} series @param {import("./plot.js").Axis} up @param {number} runCount */
function drawSeries(series, up, runCount) {
  const across = { label: "run", values: [1, runCount], showsTick: Number.isInteger };
  const { plot, x, y } = axes(across, up, PLOT_HEIGHT);
  const legend = html("p", { class: "legend" });
  for (const [i, { name, values }] of series.entries()) {
    const colour = COLOURS[i % COLOURS.length];
    const points = [];
    let path = "";
    for (const [run, value] of values.entries()) {
      if (value === null) continue;
      // A run without the score breaks the line.
      const continuesLine = run > 0 && values[run - 1] !== null;
      path += `${continuesLine ? "L" : "M"}${x(run + 1)} ${y(value)}`;
      points.push(svg("circle", { cx: x(run + 1), cy: y(value), r: 3.5, fill: colour }));
    }
    // Dashes tell a line from the earlier one of the same colour.
    const stroke = { stroke: colour, "stroke-width": 2, "stroke-dasharray": i >= COLOURS.length && "5 4" };
    plot.append(svg("path", { d: path, fill: "none", ...stroke }), ...points);
    legend.append(html("span", {}, html("i", { style: `background: ${colour}` }), name));
  }
  return html("div", {}, plot, legend);
}

/** @param {Run} run @param {Run | undefined} previous */
function changedParams(run, previous) {
  if (!previous) return "";
  const changes = [];
  for (const [name, value] of Object.entries(run.params)) {
    if (JSON.stringify(previous.params[name]) !== JSON.stringify(value)) changes.push(`${name}=${value}`);
  }
  return changes.join(" ");
}

/** The latest run comes first. @param {Series[]} series @param {Run[]} runs */
function listRuns(series, runs) {
  const heads = [
    { name: "run", kind: "number" },
    { name: "started" },
    ...series.map(({ name }) => ({ name, kind: "number" })),
    { name: "changed" },
  ];
  const lines = runs.map((run, i) => [
    String(i + 1),
    new Date(run.started).toLocaleString(),
    ...series.map(({ values }) => (values[i] === null ? "" : rounded(values[i]))),
    changedParams(run, runs[i - 1]),
  ]);
  return html("div", {}, table(heads, lines.reverse()));
}

/** @param {Scores} latest @param {string} unit @param {Run[]} runs */
function article(latest, unit, runs) {
  const score = leadingScore(latest);
  if (!score) return null;
  const series = seriesOf(runs, latest.node, score, unit);
  const values = series.flatMap((line) => line.values).filter((value) => value !== null);
  if (values.length === 0) return null;
  const drawing = drawSeries(series, { label: nameWithUnit({ unit, ...score }), values }, runs.length);
  const sideBySide = html("div", { class: "columns" }, drawing, listRuns(series, runs));
  return html("article", {}, html("h3", {}, latest.node), sideBySide);
}

export async function showHistory() {
  /** @type {Run[]} */
  const runs = await fetchJson("api/history");
  const latestByNode = new Map(runs.flatMap((run) => run.scores).map((scores) => [scores.node, scores]));
  const articles = [];
  for (const scores of latestByNode.values()) {
    // Scores in different units cannot share an axis.
    for (const unit of new Set(scores.rows.map((row) => unitOf(scores, row)))) {
      articles.push(article(scores, unit, runs));
    }
  }
  fill(byId("runs"), ...articles);
  byId("history").hidden = !byId("runs").hasChildNodes();
}
