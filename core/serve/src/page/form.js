// This is the part "Try a mix". It joins the fields to the predictions and to the actions' panels.

import { actionPanel } from "./actions.js";
import { changeDetector, fetchJson } from "./calls.js";
import { byId, fill, menu } from "./dom.js";
import { enterValues, showFields, typedValues } from "./fields.js";
import { updatePredictions } from "./predictions.js";

/** @typedef {import("./actions.js").Subject} Subject */

const whenModelsChange = changeDetector();
const whenFieldsChange = changeDetector();
const whenSubjectsChange = changeDetector();
const whenActionsChange = changeDetector();

/** The panels are about this output of this model. @type {Subject | undefined} */
let chosenSubject;
/** @type {ReturnType<typeof actionPanel>[]} */
let panels = [];

function update() {
  byId("from-design").hidden = true;
  return Promise.all([updatePredictions(), ...panels.map((panel) => panel.update())]);
}

/** @param {Record<string, unknown>} design It has values by the names of their fields. */
export async function tryDesign(design) {
  const untouched = Object.entries(typedValues()).filter(([name]) => !(name in design));
  const listed = untouched.map(([name, value]) => `${name} = ${value}`).join(", ");
  enterValues(design);
  const updating = update();
  const warning = byId("from-design");
  warning.hidden = untouched.length === 0;
  warning.textContent =
    `The form keeps ${listed}, which the design does not give. ` +
    "So its predictions may differ from the design's.";
  byId("try").scrollIntoView();
  await updating;
}

/** @param {Subject[]} subjects */
function showSubjects(subjects) {
  const labels = subjects.map(({ model, output }) => {
    return model === output.name ? model : `${output.name} by ${model}`;
  });
  const choose = (/** @type {string} */ label) => {
    chosenSubject = subjects[labels.indexOf(label)];
    update();
  };
  chosenSubject = subjects[0];
  fill(byId("subject"), subjects.length > 1 && menu("Look closer at", labels, choose));
}

/** @param {import("./types.js").Action[]} actions */
function showPanels(actions) {
  panels = actions.map((action) => actionPanel(action, () => chosenSubject));
  byId("subject").hidden = panels.length === 0;
  fill(byId("actions"), ...panels.map((panel) => panel.element));
}

async function loadForm() {
  /** @type {import("./types.js").Form} */
  const form = await fetchJson("api/form");
  const subjects = form.models.flatMap(({ model, outputs }) => outputs.map((output) => ({ model, output })));
  const actions = form.actions.filter((action) => action.subject === "prediction");
  byId("try").hidden = form.fields.length === 0;
  await whenFieldsChange(form.fields, () => showFields(form.fields, update));
  await whenSubjectsChange(subjects, () => showSubjects(subjects));
  await whenActionsChange(actions, () => showPanels(actions));
  if (form.fields.length > 0) await update();
}

/** @param {import("./types.js").State} state */
export function showForm({ nodes, run }) {
  const withModels = nodes.filter((node) => node.outputs.some((output) => output.kind === "model"));
  // A new run may have loaded other plugins, and so other actions.
  return whenModelsChange([run, withModels.map((node) => [node.outputs, node.up_to_date])], loadForm);
}
