// This is the part "The study": the graph, the list of nodes, and the node that the visitor has chosen.

import { changeDetector, fetchView, oneAtATime } from "./calls.js";
import { byId, errorParagraph, fill, html, prose } from "./dom.js";
import { PagedTable } from "./table.js";

/** @typedef {import("./types.js").StudyNode} StudyNode */

/** The page scrolls to a chosen node unless this many pixels of it can be seen. */
const LEAST_VISIBLE_HEIGHT = 100;

const whenGraphChanges = changeDetector();
const whenChosenChanges = changeDetector();
/** @type {StudyNode[]} */
let nodes = [];
let chosenName = "";

/** A table is fetched only once its output is open. @param {HTMLDetailsElement} details */
function loadTables(details) {
  if (!details.open) return;
  for (const place of details.querySelectorAll("div[data-table]:empty")) {
    new PagedTable(place).update();
  }
}

/** @param {StudyNode} node */
async function loadNode(node) {
  const view = await fetchView(`view/node?${new URLSearchParams({ name: node.node })}`);
  const earlierOutputs = [...byId("node").querySelectorAll("details")];
  for (const details of view.querySelectorAll("details")) {
    const name = details.dataset.output;
    const hash = node.outputs.find((output) => output.name === name)?.hash;
    const earlier = earlierOutputs.find((shown) => shown.dataset.output === name);
    // A result that has not changed keeps its page and its order.
    if (earlier && earlier.dataset.hash === hash) {
      details.replaceWith(earlier);
      continue;
    }
    details.dataset.hash = hash;
    if (earlier) details.open = earlier.open;
    details.addEventListener("toggle", () => loadTables(details));
    loadTables(details);
  }
  fill(byId("node"), view);
}

const showChosen = oneAtATime(async () => {
  const node = nodes.find((candidate) => candidate.node === chosenName);
  if (!node) {
    const hint = html("p", { class: "quiet" }, "Choose a node to see its settings and its result.");
    await whenChosenChanges(null, () => fill(byId("node"), hint));
    return;
  }
  // While a node runs, its reason is its progress, which the view does not show.
  const hasEnded = node.state !== "waiting" && node.state !== "running";
  const key = [node.node, node.state, node.up_to_date, node.settings, node.outputs, hasEnded && node.reason];
  try {
    await whenChosenChanges(key, () => loadNode(node));
  } catch (error) {
    fill(byId("node"), errorParagraph(error));
  }
});

/** @param {string} name @param {boolean} movesFocus */
export async function chooseNode(name, movesFocus) {
  chosenName = name;
  showProgress();
  await showChosen();
  const view = byId("node");
  const { top } = view.getBoundingClientRect();
  const isInSight = top >= 0 && top <= innerHeight - LEAST_VISIBLE_HEIGHT;
  if (movesFocus || !isInSight) view.scrollIntoView();
  if (movesFocus) view.focus({ preventScroll: true });
}

/** Brings the rows and the boxes up to date where they stand, so that the focus stays. */
function showProgress() {
  const boxes = new Map([...byId("graph").querySelectorAll("g")].map((box) => [box.dataset.node, box]));
  for (const [i, { node: name, state, share, seconds, reason }] of nodes.entries()) {
    const isChosen = name === chosenName;
    const [nameCell, stateCell, timeCell, reasonCell] = byId("nodes").children[i].children;
    const bar = state === "running" && html("progress", { value: share || undefined, "aria-label": name });
    nameCell.firstElementChild?.setAttribute("aria-pressed", String(isChosen));
    fill(stateCell, html("span", { class: `state ${state}` }, state), " ", bar);
    fill(timeCell, seconds !== null && `${seconds.toFixed(2)} s`);
    fill(reasonCell, ...prose(reason ?? ""));
    const box = boxes.get(name);
    box?.setAttribute("class", isChosen ? `${state} chosen` : state);
    box?.querySelector("title")?.replaceChildren(`${name}: ${state}`);
  }
}

/** @param {StudyNode} node */
function emptyRow({ node: name }) {
  // A press of a key counts as no clicks. Somebody who uses the keyboard needs the focus to follow.
  const button = html("button", { click: (event) => chooseNode(name, event.detail === 0) }, name);
  const cells = [html("td", {}, button), html("td"), html("td", { class: "number" }), html("td")];
  return html("tr", { "data-node": name }, ...cells);
}

async function rebuildListAndGraph() {
  const list = byId("nodes");
  const focusedName = list.querySelector(":focus")?.textContent;
  fill(list, ...nodes.map(emptyRow));
  [...list.querySelectorAll("button")].find((button) => button.textContent === focusedName)?.focus();
  fill(byId("graph"), await fetchView("view/graph"));
  for (const box of byId("graph").querySelectorAll("g")) {
    box.addEventListener("click", () => chooseNode(box.dataset.node ?? "", false));
  }
  showProgress();
}

/** @param {import("./types.js").State} state */
export async function showNodes(state) {
  nodes = state.nodes;
  const shape = nodes.map((node) => [node.node, node.operator, node.needs]);
  // The list is rebuilt at once, so its rows can be filled while the graph is still on its way.
  const rebuilding = whenGraphChanges(shape, rebuildListAndGraph);
  showProgress();
  await Promise.all([rebuilding, showChosen()]);
}
