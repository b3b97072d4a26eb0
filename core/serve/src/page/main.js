// This follows the study's state, and hands it to each part of the page.

import { TokenRefused, changeDetector, fetchJson, fetchView, noteLostConnection } from "./calls.js";
import { showControls } from "./controls.js";
import { showDesigns } from "./designs.js";
import { byId, fill, html } from "./dom.js";
import { showForm } from "./form.js";
import { showHistory } from "./history.js";
import { chooseNode, showNodes } from "./nodes.js";

/** @typedef {import("./types.js").State} State */

// These are in milliseconds, and were chosen by trial. Shorter pauses take processor time from the run.
const PAUSE_BETWEEN_STATES = 100;
const PAUSE_AFTER_FAILURE = 700;

const whenSummaryChanges = changeDetector();
const whenFailuresChange = changeDetector();
const whenRunChanges = changeDetector();

/** @param {string} text @param {string} style */
function setStatus(text, style) {
  const status = byId("status");
  // A screen reader announces every write, even of the same text.
  if (status.textContent !== text) status.textContent = text;
  status.className = `state ${style}`;
}

/** @param {State} state */
function showStatus({ title, running, mistakes, nodes }) {
  const failedNodes = nodes.filter((node) => node.state === "failed").map((node) => node.node);
  const hasFailed = failedNodes.length > 0 || mistakes.length > 0;
  document.title = title || "Pozzolan";
  byId("title").textContent = document.title;
  if (running) setStatus("running", "running");
  else if (hasFailed) setStatus("failed", "failed");
  else setStatus("up to date", "ran");
  return whenFailuresChange([failedNodes, mistakes], () => {
    byId("trouble").hidden = !hasFailed;
    fill(
      byId("trouble"),
      html("h2", {}, "The last run failed"),
      ...mistakes.map((mistake) => html("pre", {}, mistake.rendered)),
      ...failedNodes.map(failureButton),
    );
  });
}

/** @param {string} node */
function failureButton(node) {
  return html("button", { click: () => chooseNode(node, true) }, `See why ${node} failed`);
}

/** @param {unknown} error */
function showLostConnection(error) {
  if (!(error instanceof TokenRefused)) {
    // `fetch` throws a TypeError when it reaches no server.
    setStatus(error instanceof TypeError ? "not connected: trying again" : String(error), "failed");
    return;
  }
  setStatus("not connected", "failed");
  const trouble = byId("trouble");
  const advice = "The server has been started again, with a new token. Open the address that it printed.";
  trouble.hidden = false;
  if (trouble.textContent !== advice) fill(trouble, html("p", {}, advice));
}

async function showSummary() {
  const summary = await fetchView("view/summary");
  const wasTrustOpen = document.querySelector("#trust[open]") !== null;
  summary.querySelector("#trust")?.toggleAttribute("open", wasTrustOpen);
  const openTrust = () => byId("trust").setAttribute("open", "");
  summary.querySelector('a[href="#trust"]')?.addEventListener("click", openTrust);
  fill(byId("summary"), summary);
}

/** No part holds up the next state, and one that fails is tried again with that. @param {State} state */
function showState(state) {
  Promise.allSettled([
    showStatus(state),
    showControls(state),
    showNodes(state),
    showForm(state),
    showDesigns(state),
    whenSummaryChanges([state.run, state.out_of_date], showSummary),
    whenRunChanges(state.run, showHistory),
  ]);
}

/** @param {number} milliseconds */
function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** The server holds each call back until its state is newer than the one that the page has. */
async function followStudy() {
  let query = "";
  while (true) {
    try {
      /** @type {State} */
      const state = await fetchJson(`api/state${query}`);
      query = `?after=${state.version}`;
      showState(state);
    } catch (error) {
      showLostConnection(error);
      noteLostConnection();
      query = "";
      await pause(PAUSE_AFTER_FAILURE);
    }
    await pause(PAUSE_BETWEEN_STATES);
  }
}

followStudy();
