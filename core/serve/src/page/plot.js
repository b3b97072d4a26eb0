// The axes that the page's own plots share.

import { rounded, svg } from "./dom.js";

/** Those of Okabe and Ito, as in the figures. */
export const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
export const WIDTH = 560;

/** Maps the values, with a margin, on to the pixels from one to the other. @param {number[]} values @param {number} from @param {number} to */
export function scale(values, from, to) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const margin = 0.05 * (most - least || Math.abs(most) || 1);
  const [low, high] = [least - margin, most + margin];
  const power = 10 ** Math.floor(Math.log10((high - low) / 6));
  const step = power * ([1, 2, 5].find((own) => (high - low) / (own * power) <= 6) ?? 10);
  const ticks = Array.from({ length: 7 }, (_, i) => (Math.ceil(low / step) + i) * step).filter((tick) => tick <= high);
  return { ticks, at: (/** @type {number} */ value) => from + ((value - low) / (high - low)) * (to - from) };
}

/** @param {[string, number[]]} across @param {[string, number[]]} up @param {number} height @param {(tick: number) => boolean} isShown */
export function axes([xLabel, xs], [yLabel, ys], height, isShown = () => true) {
  const [left, right, bottom] = [76, WIDTH - 12, height - 48];
  const [x, y] = [scale(xs, left, right), scale(ys, bottom, 8)];
  const plot = svg(
    "svg",
    { class: "plot", viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": `${yLabel} against ${xLabel}` },
    ...x.ticks.filter(isShown).flatMap((tick) => [
      svg("path", { class: "grid", d: `M${x.at(tick)} 8V${bottom}` }),
      svg("text", { x: x.at(tick), y: bottom + 18, "text-anchor": "middle" }, rounded(tick)),
    ]),
    ...y.ticks.flatMap((tick) => [
      svg("path", { class: "grid", d: `M${left} ${y.at(tick)}H${right}` }),
      svg("text", { x: left - 6, y: y.at(tick) + 4, "text-anchor": "end" }, rounded(tick)),
    ]),
    svg("text", { x: (left + right) / 2, y: height - 6, "text-anchor": "middle" }, xLabel),
    svg("text", { transform: `translate(16 ${bottom / 2}) rotate(-90)`, "text-anchor": "middle" }, yLabel),
  );
  return { plot, x: x.at, y: y.at };
}
