// This is the part "Designs". It finds the study's fronts, and shows the one that the visitor has chosen.

import { changeDetector, fetchJson } from "./calls.js";
import { byId, fill, html, menu, outOfDateMark } from "./dom.js";
import { FrontView } from "./front.js";

/** @typedef {import("./types.js").Output & { isUpToDate: boolean }} Front */

/** More points than this would make the plot slow. */
const MOST_DESIGNS = 5000;

const whenFrontsChange = changeDetector();
const whenShownFrontChanges = changeDetector();
let wantedFront = "";

function controls() {
  const found = byId("designs").querySelectorAll("input, select, button");
  return /** @type {HTMLElement[]} */ ([...found]);
}

/** @param {Front} front */
async function drawFront({ name, hash }) {
  const query = new URLSearchParams({ output: name, hash });
  const page = await fetchJson(`api/table?${query}&limit=${MOST_DESIGNS}`);
  /** @type {import("./types.js").Form} */
  const form = await fetchJson("api/form");
  const actions = form.actions.filter((action) => action.subject === "design");
  const focused = controls().findIndex((control) => control === document.activeElement);
  new FrontView(String(query), page, actions).showIn(byId("designs"));
  controls()[focused]?.focus({ preventScroll: true });
}

/** @param {Front[]} fronts */
async function showFronts(fronts) {
  const front = fronts.find(({ name }) => name === wantedFront) ?? fronts[0];
  byId("front").hidden = !front;
  if (!front) return;
  byId("designs").classList.toggle("old", !front.isUpToDate);
  await whenFrontsChange(fronts, () => {
    const choose = (/** @type {string} */ name) => {
      wantedFront = name;
      showFronts(fronts);
    };
    const names = fronts.map(({ name }) => name);
    fill(
      byId("fronts"),
      fronts.length > 1 && menu("From", names, choose, front.name),
      !front.isUpToDate && html("p", {}, outOfDateMark()),
    );
  });
  await whenShownFrontChanges([front.name, front.hash], () => drawFront(front));
}

/** @param {import("./types.js").State} state */
export function showDesigns({ nodes }) {
  const fronts = [];
  for (const node of nodes) {
    for (const output of node.outputs) {
      if (output.tag === "front") fronts.push({ ...output, isUpToDate: node.up_to_date });
    }
  }
  return showFronts(fronts);
}
