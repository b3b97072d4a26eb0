// This draws how each input moves a prediction away from that of the average test.

import { html, rounded, svg } from "./dom.js";
import { COLOURS, WIDTH, scale } from "./plot.js";

/**
 * @typedef {{ feature: string, value: number | null, label?: string, shap: number, base: number,
 *   prediction: number }} Share
 */

const MOST_BARS = 12;
/** A label with more characters than this would not fit before its bar. */
const LONGEST_LABEL = 26;
// These are in the plot's pixels. The labels stand left of the bars, and the amounts right of them.
const LINE_HEIGHT = 26;
const BARS_LEFT = 250;
const BARS_RIGHT = WIDTH - 70;

/**
 * The largest shares come first, and the smallest are summed if there are too many.
 * @param {Share[]} shares
 */
function barsOf(shares) {
  const sorted = [...shares].sort((left, right) => Math.abs(right.shap) - Math.abs(left.shap));
  const bars = sorted.map(({ feature, value, label, shap }) => {
    return { label: `${feature} = ${label ?? rounded(value)}`, share: shap };
  });
  if (bars.length > MOST_BARS) {
    const rest = bars.splice(MOST_BARS - 1);
    bars.push({ label: `${rest.length} others`, share: rest.reduce((sum, bar) => sum + bar.share, 0) });
  }
  return bars;
}

/** @param {number} position @param {string} label @param {Element} mark @param {string} amount */
function line(position, label, mark, amount) {
  const shortLabel = label.length > LONGEST_LABEL ? `…${label.slice(1 - LONGEST_LABEL)}` : label;
  return svg(
    "g",
    { transform: `translate(0 ${position * LINE_HEIGHT})` },
    svg("text", { x: BARS_LEFT - 8, y: 18, "text-anchor": "end" }, shortLabel),
    mark,
    svg("text", { x: WIDTH - 2, y: 18, "text-anchor": "end" }, amount),
  );
}

/** @param {Share[]} shares @param {string} unit */
export function waterfall(shares, unit) {
  const { base, prediction } = shares[0];
  const bars = barsOf(shares);
  // Each bar starts where the one before it ends.
  const ends = [base];
  for (const [i, bar] of bars.entries()) {
    ends.push(ends[i] + bar.share);
  }
  const { pixelOf } = scale(ends, BARS_LEFT, BARS_RIGHT);
  const height = (bars.length + 2) * LINE_HEIGHT;
  const middle = LINE_HEIGHT / 2;
  const dot = (/** @type {number} */ value) => svg("circle", { cx: pixelOf(value), cy: middle, r: 5 });

  const inWords = bars.map(({ label, share }) => `${label}: ${rounded(share)}`).join("; ");
  const plot = svg(
    "svg",
    { class: "plot", viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": inWords },
    svg("path", { class: "grid", d: `M${pixelOf(base)} ${middle}V${height - middle}` }),
    line(0, "the average test", dot(base), rounded(base)),
  );
  for (const [i, { label, share }] of bars.entries()) {
    const x = pixelOf(Math.min(ends[i], ends[i + 1]));
    const width = Math.max(1, Math.abs(pixelOf(ends[i + 1]) - pixelOf(ends[i])));
    const bar = svg("rect", { x, width, y: 4, height: 18, fill: COLOURS[share < 0 ? 0 : 1] });
    plot.append(line(i + 1, label, bar, `${share < 0 ? "" : "+"}${Number(share.toPrecision(3))}`));
  }
  plot.append(line(bars.length + 1, "this mix", dot(prediction), rounded(prediction)));

  const caption = `Shapley values${unit && ` in ${unit}`}. They describe the model, not the material.`;
  return html("figure", {}, plot, html("figcaption", { class: "quiet" }, caption));
}
