// Rules as text, with a mistake marked where it is.

import { byId, make } from "./dom.js";
import { state } from "./state.js";

const picker = byId("book", HTMLSelectElement);
const text = byId("text", HTMLTextAreaElement);
const marks = byId("marks", HTMLElement);

/** Each rulebook's text before any change. @type {Map<string, string>} */
let originals = new Map();

function show() {
  byId("editor", HTMLElement).hidden = !state.book;
  byId("edit", HTMLElement).setAttribute("aria-expanded", String(Boolean(state.book)));
  picker.value = state.book;
  const wanted = state.settings.books[state.book] ?? originals.get(state.book) ?? "";
  if (text.value !== wanted) text.value = wanted;
}

function keepInStep() {
  marks.scrollTo(text.scrollLeft, text.scrollTop);
}

/** @param {{ name: string, text: string }[]} books */
export function showBooks(books) {
  originals = new Map(books.map(({ name, text }) => [name, text]));
  const names = new Set([...originals.keys(), ...Object.keys(state.settings.books)]);
  picker.replaceChildren(...[...names].map((name) => make("option", {}, name)));
  if (state.book && !names.has(state.book)) state.book = books[0].name;
  show();
}

/**
 * @param {import("./server.js").Mistake | undefined} mistake
 * @returns {boolean} Whether it is in the text that is open.
 */
export function markText(mistake) {
  const here = mistake?.book && mistake.book === state.book ? mistake : undefined;
  const { start = 0, end = 0 } = here ?? {};
  const marked = text.value.slice(start, end);
  marks.replaceChildren(...(here ? [text.value.slice(0, start), make("mark", {}, marked.trim() ? marked : ` ${marked}`), `${text.value.slice(end)}\n\n`] : []));
  text.setAttribute("aria-invalid", String(Boolean(here)));
  byId("text-error", HTMLElement).textContent = here ? `Line ${here.line}: ${here.message}` : "";
  keepInStep();
  return Boolean(here);
}

/** @param {() => void} changed */
export function startEditor(changed) {
  /** @param {() => void} action */
  const then = (action) => () => {
    action();
    show();
    marks.replaceChildren();
    changed();
  };
  const keep = () => {
    if (text.value === originals.get(state.book)) delete state.settings.books[state.book];
    else state.settings.books[state.book] = text.value;
  };
  text.addEventListener("input", then(keep));
  text.addEventListener("scroll", keepInStep);
  picker.addEventListener("change", then(() => (state.book = picker.value)));
  byId("edit", HTMLElement).addEventListener("click", then(() => (state.book = state.book ? "" : picker.options[0].value)));
  byId("restore", HTMLElement).addEventListener("click", then(() => delete state.settings.books[state.book]));
}
