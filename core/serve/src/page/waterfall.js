// How each input moves a prediction away from that of the usual test.

import { html, rounded, svg } from "./dom.js";
import { COLOURS, WIDTH, scale } from "./plot.js";

const [MOST_BARS, LINE, LEFT] = [12, 26, 250];

/** @param {{ feature: string, value: number | null, label?: string, shap: number, base: number, prediction: number }[]} values @param {string} unit */
export function waterfall(values, unit) {
  const [{ base, prediction }, sorted] = [values[0], [...values].sort((a, b) => Math.abs(b.shap) - Math.abs(a.shap))];
  const bars = sorted.map(({ feature, value, label, shap }) => ({ label: `${feature} = ${label ?? rounded(value)}`, shap }));
  const rest = bars.length > MOST_BARS ? bars.splice(MOST_BARS - 1) : [];
  if (rest.length > 0) bars.push({ label: `${rest.length} others`, shap: rest.reduce((sum, own) => sum + own.shap, 0) });
  const ends = bars.reduce((sums, bar, i) => [...sums, sums[i] + bar.shap], [base]);
  const [{ at }, height] = [scale(ends, LEFT, WIDTH - 70), (bars.length + 2) * LINE];
  const line = (/** @type {number} */ i, /** @type {string} */ label, /** @type {string} */ amount, /** @type {Element} */ mark) =>
    svg(
      "g",
      { transform: `translate(0 ${i * LINE})` },
      svg("text", { x: LEFT - 8, y: 18, "text-anchor": "end" }, label.length > 26 ? `…${label.slice(-25)}` : label),
      mark,
      svg("text", { x: WIDTH - 2, y: 18, "text-anchor": "end" }, amount),
    );
  const dot = (/** @type {number} */ value) => svg("circle", { cx: at(value), cy: 13, r: 5 });
  const lines = bars.map(({ label, shap }, i) => {
    const [x, width] = [at(Math.min(ends[i], ends[i + 1])), Math.max(1, Math.abs(at(ends[i + 1]) - at(ends[i])))];
    const amount = `${shap < 0 ? "" : "+"}${Number(shap.toPrecision(3))}`;
    return line(i + 1, label, amount, svg("rect", { x, width, y: 4, height: 18, fill: COLOURS[shap < 0 ? 0 : 1] }));
  });
  const said = bars.map(({ label, shap }) => `${label}: ${rounded(shap)}`).join("; ");
  const plot = svg(
    "svg",
    { class: "plot", viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": said },
    svg("path", { class: "grid", d: `M${at(base)} 13V${height - 13}` }),
    line(0, "the average test", rounded(base), dot(base)),
    ...lines,
    line(bars.length + 1, "this mix", rounded(prediction), dot(prediction)),
  );
  const caption = `Shapley values${unit && ` in ${unit}`}. They describe the model, not the material.`;
  return html("figure", {}, plot, html("figcaption", { class: "quiet" }, caption));
}
