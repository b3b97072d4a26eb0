// How the scores have moved over the runs.

import { json } from "./calls.js";
import { fill, html, part, rounded, svg, titled } from "./dom.js";
import { COLOURS, axes } from "./plot.js";
import { table } from "./table.js";

/**
 * @typedef {{ node: string, columns: import("./dom.js").Column[], keys: number[], least: number | null, rows: any[][] }} Scores
 * @typedef {{ started: string, params: Record<string, unknown>, scores: Scores[] }} Run
 */

const MOST_SERIES = 12;

/** The unit that a row has to itself, where a table scores several targets. @param {Scores} scores @param {any[]} row */
function unitOf({ columns }, row) {
  return row[columns.findIndex((own) => own.name === "unit")] ?? "";
}

/** The score that leads in one node's latest table, for each row that any run had in that unit. @param {Scores} latest @param {string} unit @param {Run[]} runs */
function article({ node, columns, keys, least }, unit, runs) {
  const column = columns[least ?? columns.findIndex((own, i) => own.kind === "number" && !keys.includes(i))];
  if (!column) return null;
  const label = (/** @type {any[]} */ row, /** @type {number[]} */ keys) => keys.flatMap((key) => row[key] ?? []).join(", ") || column.name;
  const tables = runs.flatMap((run) => run.scores.filter((own) => own.node === node));
  const labels = tables.flatMap((own) => own.rows.filter((row) => unitOf(own, row) === unit).map((row) => label(row, own.keys)));
  const recent = new Set([...new Set([...labels].reverse())].slice(0, MOST_SERIES));
  const names = [...new Set(labels)].filter((name) => recent.has(name));
  /** @type {(number | null)[][]} */
  const values = runs.map((run) => {
    const scores = run.scores.find((own) => own.node === node);
    const position = scores?.columns.findIndex((own) => titled(own) === titled(column)) ?? -1;
    return names.map((name) => scores?.rows.find((row) => label(row, scores.keys) === name)?.[position] ?? null);
  });
  const known = values.flat().filter((own) => own !== null);
  if (known.length === 0) return null;
  const { plot, x, y } = axes(["run", [1, runs.length]], [titled({ unit, ...column }), known], 260, Number.isInteger);
  const colour = (/** @type {number} */ i) => COLOURS[i % COLOURS.length];
  names.forEach((_, i) => {
    const points = values.flatMap((own, run) => (own[i] === null ? [] : [[x(run + 1), y(own[i]), run]]));
    const d = points.map(([cx, cy, run], k) => `${points[k - 1]?.[2] === run - 1 ? "L" : "M"}${cx} ${cy}`).join("");
    const dashes = i >= COLOURS.length && "5 4";
    plot.append(svg("path", { d, fill: "none", stroke: colour(i), "stroke-width": 2, "stroke-dasharray": dashes }));
    plot.append(...points.map(([cx, cy]) => svg("circle", { cx, cy, r: 3.5, fill: colour(i) })));
  });
  const legend = names.map((name, i) => html("span", {}, html("i", { style: `background: ${colour(i)}` }), name));
  const changes = (/** @type {number} */ i) =>
    Object.entries(runs[i].params).filter(([name, value]) => i > 0 && JSON.stringify(runs[i - 1].params[name]) !== JSON.stringify(value));
  const lines = runs.map((run, i) => [
    String(i + 1),
    new Date(run.started).toLocaleString(),
    ...values[i].map((own) => (own === null ? "" : rounded(own))),
    changes(i).map(([name, value]) => `${name}=${value}`).join(" "),
  ]);
  const heads = [{ name: "run", kind: "number" }, { name: "started" }, ...names.map((name) => ({ name, kind: "number" })), { name: "changed" }];
  const drawing = html("div", {}, plot, html("p", { class: "legend" }, ...legend));
  return html("article", {}, html("h3", {}, node), html("div", { class: "columns" }, drawing, html("div", {}, table(heads, lines.reverse()))));
}

export async function showHistory() {
  /** @type {Run[]} */
  const runs = await json("api/history");
  const latest = new Map(runs.flatMap((run) => run.scores).map((scores) => [scores.node, scores]));
  const units = (/** @type {Scores} */ scores) => [...new Set(scores.rows.map((row) => unitOf(scores, row)))];
  fill(part("runs"), ...[...latest.values()].flatMap((scores) => units(scores).map((unit) => article(scores, unit, runs))));
  part("history").hidden = !part("runs").hasChildNodes();
}
