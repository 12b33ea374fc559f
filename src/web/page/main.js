// Ties the page together: any change saves the state and asks the server for the view again.

import { all, byId, make } from "./dom.js";
import { markText, showBooks, startEditor } from "./editor.js";
import { filterForm, markField, showForm } from "./form.js";
import { saveFiles, showResult } from "./results.js";
import { ask, cancel } from "./server.js";
import { catalogue, keepCatalogue, save, state } from "./state.js";

/** @typedef {import("./form.js").Field} Field */

/** The controls above a view, by the part of the state that each holds. */
const CONTROLS = /** @type {const} */ ([
  ["career", "career"], ["wage", "wage"], ["markup", "markup"],
  ["over0", "over-0"], ["values0", "values-0"], ["over1", "over-1"], ["values1", "values-1"],
]);
const SWEEP_STEPS = 10;

/** @type {Field[]} */
let fields = [];

/** @param {string} id */
const control = (id) => /** @type {HTMLInputElement} */ (byId(id, HTMLElement));

/** What to ask the server for, or a sentence on what the view still needs. */
function wantedView() {
  const overs = [[state.over0, state.values0], [state.over1, state.values1]].filter(([name]) => name).map(([name, values]) => (values ? `${name}=${values}` : name));
  switch (state.view) {
    case "sweep":
      return overs.length ? { kind: "sweep", overs } : "Pick a field to sweep, here or with its button in the settings.";
    case "journal":
      return { kind: "journal", career: Math.max(1, Math.floor(Number(state.career)) || 1) };
    case "price":
      return catalogue
        ? { kind: "price", ...catalogue, wage: Number(state.wage) || 0, markup: Number(state.markup) || 0 }
        : "One item a row, with columns such as name, activity, cost and list_price. The character and the rules are those in the settings.";
    default:
      return { kind: "run" };
  }
}

/** @param {import("./server.js").Mistake} [mistake] */
function showMistake(mistake) {
  const isPlaced = [markField(mistake), markText(mistake)].includes(true);
  const where = mistake?.book ? `In ${mistake.book}, line ${mistake.line}: ` : "";
  const stale = "Mend what is marked. Until then, this is the last result that could be worked out.";
  byId("error", HTMLElement).textContent = !mistake ? "" : isPlaced ? stale : where + mistake.message;
}

function showControls() {
  for (const tab of all("[role=tab]")) {
    tab.setAttribute("aria-selected", String(tab.dataset.view === state.view));
    tab.tabIndex = tab.dataset.view === state.view ? 0 : -1;
  }
  for (const controls of all("[data-for]")) controls.hidden = controls.dataset.for !== state.view;
  for (const [key, id] of CONTROLS) if (control(id).value !== state[key]) control(id).value = state[key];
  byId("verdict", HTMLElement).hidden = !state.pinned || state.view !== "run";
  byId("pin", HTMLElement).textContent = state.pinned ? "Pin this instead" : "Pin this result";
}

/** @param {object | string} view */
async function refresh(view = wantedView()) {
  save();
  showControls();
  cancel("verdict");
  const [result, verdict] = [byId("result", HTMLElement), byId("verdict-body", HTMLElement)];
  if (typeof view === "string") {
    cancel("view");
    showMistake();
    return showResult({ subtitle: view }, readBar);
  }
  for (const report of [result, verdict]) report.setAttribute("aria-busy", "true");
  result.dataset.done = "false";
  let failed = false;
  const isLatest = await ask("view", { settings: state.settings, view }, (answer) => {
    failed = Boolean(answer.error);
    showMistake(answer.error);
    if (!failed) showResult(answer, readBar);
    if (answer.career && String(answer.career) !== state.career && !("career" in view)) {
      control("career").value = state.career = String(answer.career);
      save();
    }
  });
  if (!isLatest || failed || !state.pinned || state.view !== "run") return;
  await ask("verdict", { settings: state.settings, view: { kind: "verdict", pinned: state.pinned } }, ({ html = "", error }) => {
    verdict.innerHTML = html;
    if (error) verdict.append(make("p", { class: "error" }, error.message));
    verdict.setAttribute("aria-busy", "false");
  });
}

/** @param {import("./server.js").Bar} bar */
function readBar({ bar }) {
  state.view = "journal";
  byId("view", HTMLElement).focus();
  document.querySelector("main")?.scrollTo(0, 0);
  refresh({ kind: "journal", bar });
}

/**
 * The values that a sweep of this field starts with: its slider's, or none for every choice.
 * @param {Field | undefined} field
 */
function usualValues(field) {
  if (!field?.slider) return field?.choices ? "" : (field?.value ?? "");
  const { min, max, step, suffix } = field.slider;
  return `${min}${suffix}..${max}${suffix}:${step * Math.max(1, Math.floor((max - min) / step / SWEEP_STEPS))}${suffix}`;
}

/** @param {Field} field */
function sweep(field) {
  Object.assign(state, { view: "sweep", over0: field.key, values0: usualValues(field), over1: "", values1: "" });
  refresh();
}

/** Asks for the form again, since the target or the rules have changed, and then for the view. */
async function rebuild() {
  save();
  const isLatest = await ask("form", { settings: state.settings, view: { kind: "form" } }, ({ form }) => {
    if (!form) return;
    state.settings.target = form.target;
    fields = form.groups.flatMap((group) => group.fields);
    showForm(form, { changed: refresh, sweep });
    showBooks(form.books);
    for (const id of ["over-0", "over-1"]) control(id).replaceChildren(make("option", { value: "" }, "nothing"), ...fields.map(({ key }) => make("option", {}, key)));
  });
  if (isLatest) await refresh();
}

/** @param {File | undefined} file */
async function priceFile(file) {
  if (!file) return;
  await keepCatalogue(file);
  state.view = "price";
  await refresh();
}

/**
 * @param {string} id
 * @param {string} event
 * @param {(event: Event) => void} action
 */
const on = (id, event, action) => byId(id, HTMLElement).addEventListener(event, action);

for (const [index, tab] of all("[role=tab]").entries()) {
  tab.addEventListener("click", () => {
    state.view = tab.dataset.view ?? "run";
    refresh();
  });
  tab.addEventListener("keydown", ({ key }) => all("[role=tab]")[index + Number(key === "ArrowRight") - Number(key === "ArrowLeft")]?.focus());
}
for (const [key, id] of CONTROLS) {
  on(id, "input", () => {
    state[key] = control(id).value;
    if (key === "over0" || key === "over1") state[key === "over0" ? "values0" : "values1"] = usualValues(fields.find((field) => field.key === state[key]));
    refresh();
  });
}
for (const button of all("[data-download]")) {
  button.addEventListener("click", () => {
    const view = wantedView();
    const request = { settings: state.settings, view: typeof view === "string" ? { kind: "run" } : view, download: button.dataset.download };
    ask(`download ${button.dataset.download}`, request, ({ files, error }) => (files ? saveFiles(files) : showMistake(error)));
  });
}
on("target", "change", () => {
  Object.assign(state, { pinned: null, over0: "", values0: "", over1: "", values1: "" });
  Object.assign(state.settings, { target: control("target").value, set: {} });
  rebuild();
});
on("reset", "click", () => {
  Object.assign(state.settings, { set: {}, careers: "", seed: "" });
  rebuild();
});
on("pin", "click", () => {
  Object.assign(state, { view: "run", pinned: structuredClone(state.settings) });
  refresh();
});
on("unpin", "click", () => {
  state.pinned = null;
  refresh();
});
on("filter", "input", filterForm);
on("form", "submit", (event) => event.preventDefault());
on("catalogue", "change", () => priceFile(control("catalogue").files?.[0]));
on("skip", "click", (event) => {
  event.preventDefault();
  byId("view", HTMLElement).focus();
});
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  if (event.dataTransfer?.files.length) event.preventDefault();
  priceFile(event.dataTransfer?.files[0]);
});
window.addEventListener("hashchange", () => location.reload());

// In a narrow window the settings start folded, so that the page opens on the result.
const narrow = matchMedia("(max-width: 52rem)");
const fold = () => (byId("settings", HTMLDetailsElement).open = !narrow.matches);
narrow.addEventListener("change", fold);
fold();
startEditor(rebuild);
await rebuild();
