// The settings, as the server describes them.

import { all, byId, make } from "./dom.js";
import { state } from "./state.js";

/**
 * @typedef {{ min: number, max: number, step: number, suffix: string }} Slider
 * @typedef {{ key: string, name: string, about: string, accepts: string, value: string | null, choices: string[] | null, slider: Slider | null }} Field
 * @typedef {{ title: string, about: string, open: boolean, fields: Field[] }} Group
 * @typedef {{ title: string, options: { name: string, about: string }[] }} Targets
 * @typedef {{ target: string, targets: Targets[], careers: string, seed: string, groups: Group[], books: { name: string, text: string }[] }} Form
 * @typedef {{ changed: () => void, sweep: (field: Field) => void }} Listeners
 */

/** The two fields that belong to the run rather than to a rulebook. */
const RUN_FIELDS = /** @type {const} */ (["careers", "seed"]);

/** @param {Field} field */
function typedValue(field) {
  const own = RUN_FIELDS.find((key) => key === field.key);
  return own ? state.settings[own] : state.settings.set[field.key];
}

/**
 * @param {Field} field
 * @param {string} text
 */
function keep(field, text) {
  const value = text.trim() === (field.value ?? "") ? "" : text.trim();
  const own = RUN_FIELDS.find((key) => key === field.key);
  if (own) state.settings[own] = value;
  else if (value) state.settings.set[field.key] = value;
  else delete state.settings.set[field.key];
}

/**
 * @param {Field} field
 * @param {Listeners} listeners
 */
function fieldRow(field, listeners) {
  const id = `field-${field.key}`;
  const choices = field.choices && [...new Set([field.value ?? "", ...field.choices])];
  const input = choices
    ? make("select", {}, ...choices.map((choice) => make("option", {}, choice)))
    : make("input", { placeholder: field.value ?? "required", autocomplete: "off", spellcheck: "false" });
  input.id = id;
  input.value = typedValue(field) || (field.value ?? "");
  input.setAttribute("aria-describedby", `${encodeURIComponent(id)}-about ${encodeURIComponent(id)}-error`);
  const { min, max, step, suffix } = field.slider ?? { min: 0, max: 0, step: 1, suffix: "" };
  const slider = make("input", { type: "range", min, max, step, "aria-label": `${field.name}, as a slider` });
  const sweep = make("button", { type: "button", "aria-label": `Sweep ${field.key}` }, "Sweep");
  const row = make(
    "div",
    { class: "field", "data-key": field.key, "data-required": String(field.value === null) },
    make("label", { for: id }, field.name),
    input,
    ...(RUN_FIELDS.some((key) => key === field.key) ? [] : [sweep]),
    ...(field.slider ? [slider] : []),
    make("p", { class: "quiet", id: `${encodeURIComponent(id)}-about` }, field.about.replaceAll("`", "")),
    make("p", { class: "error", id: `${encodeURIComponent(id)}-error`, role: "alert" }),
  );
  const follow = () => {
    slider.value = String(parseFloat(input.value.replace(/[_,]/g, "")));
    row.classList.toggle("changed", Boolean(typedValue(field)));
  };
  const change = () => {
    keep(field, input.value);
    follow();
    listeners.changed();
  };
  input.addEventListener("input", change);
  slider.addEventListener("input", () => {
    input.value = slider.value + suffix;
    change();
  });
  sweep.addEventListener("click", () => listeners.sweep(field));
  follow();
  return row;
}

/**
 * @param {Form} form
 * @param {Listeners} listeners
 */
export function showForm(form, listeners) {
  const target = byId("target", HTMLSelectElement);
  target.replaceChildren(...form.targets.map(({ title, options }) => make("optgroup", { label: title }, ...options.map(({ name }) => make("option", {}, name)))));
  target.value = form.target;
  const about = form.targets.flatMap(({ options }) => options).find(({ name }) => name === form.target)?.about;
  byId("target-about", HTMLElement).textContent = about?.replaceAll("`", "") ?? "";
  const abouts = { careers: "More careers give tighter figures.", seed: "The same seed gives the same careers." };
  const run = RUN_FIELDS.map((key) => ({ key, name: key, about: abouts[key], accepts: "", value: form[key], choices: null, slider: null }));
  const wereOpen = new Set(all("#groups details[open] summary").map((summary) => summary.textContent));
  const groups = [...form.groups, { title: "The run", about: "", open: false, fields: run }].map(({ title, about, open, fields }) => {
    const intro = about ? [make("p", { class: "quiet" }, about.replaceAll("`", ""))] : [];
    const group = make("details", {}, make("summary", {}, title), ...intro, ...fields.map((field) => fieldRow(field, listeners)));
    group.open = open || wereOpen.has(title) || fields.some(typedValue);
    return group;
  });
  byId("groups", HTMLElement).replaceChildren(...groups);
  if (byId("filter", HTMLInputElement).value) filterForm();
}

export function filterForm() {
  const wanted = byId("filter", HTMLInputElement).value.trim().toLowerCase();
  for (const row of all(".field")) row.hidden = !row.textContent?.toLowerCase().includes(wanted);
  for (const group of all("#groups details")) {
    group.hidden = !group.querySelector(".field:not([hidden])");
    if (wanted) group.setAttribute("open", "");
  }
}

/**
 * Puts the message beside its field, and clears the others.
 * @param {import("./server.js").Mistake | undefined} mistake
 * @returns {boolean} Whether it found the field.
 */
export function markField(mistake) {
  const rows = all(".field");
  const blanks = mistake ? rows.filter((row) => row.dataset.required === "true" && !row.classList.contains("changed")) : [];
  const culprit = rows.find((row) => mistake?.field && row.dataset.key === mistake.field);
  for (const row of rows) {
    const message = row === culprit ? mistake?.message : blanks.includes(row) ? "This needs a value." : "";
    row.querySelector("input, select")?.setAttribute("aria-invalid", String(Boolean(message)));
    row.querySelector(".error")?.replaceChildren(message ?? "");
    if (message) row.closest("details")?.setAttribute("open", "");
  }
  return Boolean(culprit) || blanks.length > 0;
}
