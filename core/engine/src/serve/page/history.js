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

/** The score that leads in one node's latest table, for each of its rows. @param {Scores} latest @param {Run[]} runs */
function article({ node, columns, keys, least, rows }, runs) {
  const column = columns[least ?? columns.findIndex((own, i) => own.kind === "number" && !keys.includes(i))];
  if (!column) return null;
  const label = (/** @type {any[]} */ row, /** @type {number[]} */ keys) => keys.flatMap((key) => row[key] ?? []).join(", ") || column.name;
  const names = [...new Set(rows.map((row) => label(row, keys)))].slice(0, MOST_SERIES);
  /** @type {(number | null)[][]} */
  const values = runs.map((run) => {
    const scores = run.scores.find((own) => own.node === node);
    const position = scores?.columns.findIndex((own) => titled(own) === titled(column)) ?? -1;
    return names.map((name) => scores?.rows.find((row) => label(row, scores.keys) === name)?.[position] ?? null);
  });
  const known = values.flat().filter((own) => own !== null);
  if (known.length === 0) return null;
  const { plot, x, y } = axes(["run", [1, runs.length]], [titled(column), known], 260, Number.isInteger);
  const colour = (/** @type {number} */ i) => COLOURS[i % COLOURS.length];
  names.forEach((_, i) => {
    const points = values.flatMap((own, run) => (own[i] === null ? [] : [[x(run + 1), y(own[i])]]));
    const dashes = i >= COLOURS.length && "5 4";
    plot.append(svg("polyline", { points: points.join(" "), fill: "none", stroke: colour(i), "stroke-width": 2, "stroke-dasharray": dashes }));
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
  fill(part("runs"), ...[...latest.values()].map((scores) => article(scores, runs)));
  part("history").hidden = !part("runs").hasChildNodes();
}
