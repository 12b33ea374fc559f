// Everything that the user has chosen or typed. It lives in the address, so a reload or a link gives the same page.

/**
 * @typedef {object} Settings
 * @property {string} target
 * @property {Record<string, string>} set The values that differ from the target's, by qualified name.
 * @property {Record<string, string>} books The text of each rulebook that was written or changed.
 * @property {string} careers
 * @property {string} seed
 */

const SIMPLE = { view: "run", book: "", career: "1", wage: "0", markup: "2", over0: "", values0: "", over1: "", values1: "" };
/** Browsers limit how often a page may change its address. */
const SAVE_DELAY_MS = 150;

/**
 * @param {URLSearchParams} address
 * @param {string} prefix
 * @returns {Settings}
 */
function readSettings(address, prefix) {
  /** @param {string} kind */
  const named = (kind) =>
    Object.fromEntries([...address].filter(([key]) => key.startsWith(prefix + kind)).map(([key, value]) => [key.slice((prefix + kind).length), value]));
  const [target, careers, seed] = ["target", "careers", "seed"].map((key) => address.get(prefix + key) ?? "");
  return { target, careers, seed, set: named("set."), books: named("rules.") };
}

/**
 * @param {Settings} settings
 * @param {string} prefix
 */
function writeSettings({ set, books, ...plain }, prefix) {
  return [
    ...Object.entries(plain).filter(([, value]) => value),
    ...Object.entries(set).map(([name, value]) => [`set.${name}`, value]),
    ...Object.entries(books).map(([name, text]) => [`rules.${name}`, text]),
  ].map(([key, value]) => [prefix + key, value]);
}

function read() {
  const address = new URLSearchParams(location.hash.slice(1));
  const simple = /** @type {typeof SIMPLE} */ (Object.fromEntries(Object.entries(SIMPLE).map(([key, usual]) => [key, address.get(key) ?? usual])));
  return { ...simple, settings: readSettings(address, ""), pinned: address.has("pin.target") ? readSettings(address, "pin.") : null };
}

export const state = read();

let timer = 0;

function saveNow() {
  timer = 0;
  const simple = Object.entries(SIMPLE).map(([key, usual]) => [key, state[/** @type {keyof SIMPLE} */ (key)], usual]);
  const entries = [
    ...writeSettings(state.settings, ""),
    ...simple.filter(([, value, usual]) => value !== usual).map(([key, value]) => [key, value]),
    ...(state.pinned ? writeSettings(state.pinned, "pin.") : []),
  ];
  history.replaceState(null, "", `#${new URLSearchParams(entries)}`);
}

/** Saves at once, and once more after a burst of changes. */
export function save() {
  if (timer) return;
  saveNow();
  timer = window.setTimeout(saveNow, SAVE_DELAY_MS);
}

/**
 * A catalogue is too large for an address, so the tab keeps it. `content` has a character for each byte.
 * @type {{ name: string, content: string } | null}
 */
export let catalogue = JSON.parse(sessionStorage.getItem("catalogue") ?? "null");

/** @param {File} file */
export async function keepCatalogue(file) {
  catalogue = { name: file.name, content: Array.from(new Uint8Array(await file.arrayBuffer()), (byte) => String.fromCharCode(byte)).join("") };
  try {
    sessionStorage.setItem("catalogue", JSON.stringify(catalogue));
  } catch {
    sessionStorage.removeItem("catalogue"); // Too large to keep; it is still priced.
  }
}
