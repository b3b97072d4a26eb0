// These are the scales and the axes of the plots that the page draws itself, as SVG.

import { rounded, svg } from "./dom.js";

/** @typedef {{ label: string, values: number[], showsTick?: (tick: number) => boolean }} Axis */

/** These are the colours of Okabe and Ito, as in the figures. Colour-blind readers can tell them apart. */
export const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
export const WIDTH = 560;

/** A scale reaches beyond its values by this share of their range, so that no point sits on its edge. */
const MARGIN = 0.05;
/** An axis has at most this many steps between its ticks. */
const MOST_STEPS = 6;

/**
 * Gives round numbers: the multiples of 1, 2 or 5 times a power of ten.
 * @param {number} low @param {number} high
 */
function ticksBetween(low, high) {
  const power = 10 ** Math.floor(Math.log10((high - low) / MOST_STEPS));
  const step = power * ([1, 2, 5].find((factor) => (high - low) / (factor * power) <= MOST_STEPS) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: MOST_STEPS + 1 }, (_, i) => (first + i) * step).filter((tick) => tick <= high);
}

/** @param {number[]} values @param {number} firstPixel @param {number} lastPixel */
export function scale(values, firstPixel, lastPixel) {
  const least = Math.min(...values);
  const greatest = Math.max(...values);
  // Values that are all the same, or all 0, still need a range.
  const margin = MARGIN * (greatest - least || Math.abs(greatest) || 1);
  const low = least - margin;
  const high = greatest + margin;
  /** @param {number} value */
  const pixelOf = (value) => firstPixel + ((value - low) / (high - low)) * (lastPixel - firstPixel);
  return { ticks: ticksBetween(low, high), pixelOf };
}

/**
 * Gives an empty plot, and the functions `x` and `y` that place values in it.
 * @param {Axis} across @param {Axis} up @param {number} height
 */
export function axes(across, up, height) {
  const left = 76;
  const right = WIDTH - 12;
  const top = 8;
  const bottom = height - 48;
  const { ticks: xTicks, pixelOf: x } = scale(across.values, left, right);
  const { ticks: yTicks, pixelOf: y } = scale(up.values, bottom, top);
  const title = `${up.label} against ${across.label}`;
  const plot = svg("svg", { class: "plot", viewBox: `0 0 ${WIDTH} ${height}`, role: "img" });
  plot.setAttribute("aria-label", title);
  for (const tick of across.showsTick ? xTicks.filter(across.showsTick) : xTicks) {
    plot.append(
      svg("path", { class: "grid", d: `M${x(tick)} ${top}V${bottom}` }),
      svg("text", { x: x(tick), y: bottom + 18, "text-anchor": "middle" }, rounded(tick)),
    );
  }
  for (const tick of yTicks) {
    plot.append(
      svg("path", { class: "grid", d: `M${left} ${y(tick)}H${right}` }),
      svg("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, rounded(tick)),
    );
  }
  plot.append(
    svg("text", { x: (left + right) / 2, y: height - 6, "text-anchor": "middle" }, across.label),
    svg("text", { transform: `translate(16 ${bottom / 2}) rotate(-90)`, "text-anchor": "middle" }, up.label),
  );
  return { plot, x, y };
}
