// The graph, the list of nodes, and the one that is chosen.

import { inTurn, onChange, view } from "./calls.js";
import { complaint, fill, html, part, prose } from "./dom.js";
import { paged } from "./table.js";

/** @type {import("./main.js").StudyNode[]} */
let nodes = [];
let chosen = "";
const [shape, detail] = [onChange(), onChange()];

const showChosen = inTurn(async () => {
  const node = nodes.find((own) => own.node === chosen);
  if (!node) return detail(null, () => fill(part("node"), html("p", { class: "quiet" }, "Choose a node to see its settings and its result.")));
  const hasEnded = !["waiting", "running"].includes(node.state);
  await detail([node.node, node.state, node.up_to_date, node.settings, node.outputs, hasEnded && node.reason], async () => {
    const fresh = await view(`view/node?${new URLSearchParams({ name: node.node })}`);
    for (const details of fresh.querySelectorAll("details")) {
      const output = node.outputs.find((own) => own.name === details.dataset.output);
      const before = [...part("node").querySelectorAll("details")].find((own) => own.dataset.output === output?.name);
      details.dataset.hash = output?.hash;
      // A result that has not changed keeps its page and its order.
      if (before && before.dataset.hash === output?.hash) details.replaceWith(before);
      else {
        const load = () => details.open && details.querySelectorAll("div[data-table]:empty").forEach(paged);
        details.open = before?.open ?? details.open;
        details.addEventListener("toggle", load);
        load();
      }
    }
    fill(part("node"), fresh);
  }).catch((error) => fill(part("node"), complaint(error)));
});

/** @param {string} node @param {boolean} goesThere */
export async function choose(node, goesThere) {
  chosen = node;
  mark();
  await showChosen();
  const top = part("node").getBoundingClientRect().top;
  if (goesThere || top < 0 || top > innerHeight - 100) part("node").scrollIntoView();
  if (goesThere) part("node").focus({ preventScroll: true });
}

/** Brings the rows and the boxes up to date where they stand, so that the focus stays. */
function mark() {
  const boxes = new Map([...part("graph").querySelectorAll("g")].map((box) => [box.dataset.node, box]));
  nodes.forEach(({ node, state, share, seconds, reason }, i) => {
    const [name, status, time, why] = part("nodes").children[i].children;
    name.firstElementChild?.setAttribute("aria-pressed", String(node === chosen));
    const bar = state === "running" && html("progress", { value: share || undefined, "aria-label": node });
    fill(status, html("span", { class: `state ${state}` }, state), " ", bar);
    fill(time, seconds !== null && `${seconds.toFixed(2)} s`);
    fill(why, ...prose(reason ?? ""));
    boxes.get(node)?.setAttribute("class", node === chosen ? `${state} chosen` : state);
    fill(boxes.get(node)?.querySelector("title") ?? html("title"), `${node}: ${state}`);
  });
}

/** @param {import("./main.js").State} state */
export async function showNodes(state) {
  nodes = state.nodes;
  const drawing = shape(nodes.map((own) => [own.node, own.operator, own.needs]), async () => {
    const focused = part("nodes").querySelector(":focus")?.textContent;
    const row = (/** @type {{ node: string }} */ { node }) => {
      const button = html("button", { click: (event) => choose(node, event.detail === 0) }, node);
      return html("tr", { "data-node": node }, html("td", {}, button), html("td"), html("td", { class: "number" }), html("td"));
    };
    fill(part("nodes"), ...nodes.map(row));
    [...part("nodes").querySelectorAll("button")].find((own) => own.textContent === focused)?.focus();
    fill(part("graph"), await view("view/graph"));
    part("graph").querySelectorAll("g").forEach((box) => box.addEventListener("click", () => choose(box.dataset.node ?? "", false)));
    mark();
  });
  mark();
  await Promise.all([drawing, showChosen()]);
}
