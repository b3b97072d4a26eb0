// Follows the study's state, and hands it to each part of the page.

import { TokenRefused, json, lostConnection, onChange, view } from "./calls.js";
import { showControls } from "./controls.js";
import { fill, html, part } from "./dom.js";
import { showForm } from "./form.js";
import { showFronts } from "./front.js";
import { showHistory } from "./history.js";
import { choose, showNodes } from "./nodes.js";

/**
 * @typedef {{ name: string, kind: string, tag: string | null, hash: string }} Output
 * @typedef {{ node: string, operator: string, needs: string[], state: string, share: number | null, seconds: number | null,
 *   reason: string | null, up_to_date: boolean, settings: string, outputs: Output[] }} StudyNode
 * @typedef {{ name: string, control: string, options?: unknown[], default: unknown, value: unknown }} Param
 * @typedef {{ version: number, title: string, running: boolean, run: string | null, out_of_date: string[],
 *   mistakes: { rendered: string }[], nodes: StudyNode[], params: Param[], set: string[] }} State
 */

const [summary, trouble, history] = [onChange(), onChange(), onChange()];

/** @param {string} text @param {string} state */
function say(text, state) {
  if (part("status").textContent !== text) part("status").textContent = text;
  part("status").className = `state ${state}`;
}

/** @param {State} state */
function showStatus({ title, running, mistakes, nodes }) {
  const failed = nodes.filter((own) => own.state === "failed").map((own) => own.node);
  document.title = part("title").textContent = title || "Pozzolan";
  if (running) say("running", "running");
  else if (failed.length + mistakes.length > 0) say("failed", "failed");
  else say("up to date", "ran");
  return trouble([failed, mistakes], () => {
    part("trouble").hidden = failed.length + mistakes.length === 0;
    fill(
      part("trouble"),
      html("h2", {}, "The last run failed"),
      ...mistakes.map((own) => html("pre", {}, own.rendered)),
      ...failed.map((node) => html("button", { click: () => choose(node, true) }, `See why ${node} failed`)),
    );
  });
}

function showTokenRefused() {
  say("not connected", "failed");
  part("trouble").hidden = false;
  const advice = "The server has been started again, with a new token. Open the address that it printed.";
  if (part("trouble").textContent !== advice) fill(part("trouble"), html("p", {}, advice));
}

async function showSummary() {
  const [fresh, wasOpen] = [await view("view/summary"), document.querySelector("#trust[open]") !== null];
  fresh.querySelector("#trust")?.toggleAttribute("open", wasOpen);
  fresh.querySelector('a[href="#trust"]')?.addEventListener("click", () => part("trust").setAttribute("open", ""));
  fill(part("summary"), fresh);
}

/** @param {number} milliseconds */
function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

async function follow() {
  for (let after = ""; ; await pause(100)) {
    try {
      /** @type {State} */
      const state = await json(`api/state${after}`);
      after = `?after=${state.version}`;
      const parts = [showStatus, showControls, showNodes, showForm, showFronts].map((show) => show(state));
      // None may hold up the next state, and one that fails is tried again with that.
      Promise.allSettled([...parts, summary([state.run, state.out_of_date], showSummary), history(state.run, showHistory)]);
    } catch (error) {
      if (error instanceof TokenRefused) showTokenRefused();
      else say(error instanceof TypeError ? "not connected: trying again" : String(error), "failed");
      after = "";
      lostConnection();
      await pause(700);
    }
  }
}

follow();
