// Showing a report. Its HTML comes from the server's templates, which escape everything that a user wrote.

import { byId, make } from "./dom.js";

/** @typedef {import("./server.js").Bar} Bar */

/**
 * Lays a button over each bar. The bars of a chart are one stop for the Tab key, and the arrow keys move among them.
 * @param {Element} figure
 * @param {Bar[]} bars
 * @param {(bar: Bar) => void} onClick
 */
function addBars(figure, bars, onClick) {
  const buttons = bars.map((bar, index) => {
    const button = make("button", { class: "bar", title: bar.label, "aria-label": bar.label, tabindex: index === bars.length >> 1 ? 0 : -1 });
    const [left, top, width, height] = bar.area.map((share) => `${100 * share}%`);
    Object.assign(button.style, { left, top, width, height });
    button.addEventListener("click", () => onClick(bar));
    button.addEventListener("keydown", ({ key }) => buttons[index + Number(key === "ArrowRight") - Number(key === "ArrowLeft")]?.focus());
    return button;
  });
  if (buttons.length) figure.firstElementChild?.setAttribute("role", "group");
  figure.firstElementChild?.append(...buttons);
}

/**
 * @param {import("./server.js").Answer} answer
 * @param {(bar: Bar) => void} onBar
 */
export function showResult({ title = "", subtitle = "", html = "", bars = [], command = "", done = true }, onBar) {
  const result = byId("result", HTMLElement);
  result.innerHTML = html;
  result.dataset.done = String(done);
  result.setAttribute("aria-busy", "false");
  for (const figure of result.querySelectorAll("figure")) addBars(figure, bars.filter(({ chart }) => chart === figure.dataset.chart), onBar);
  byId("title", HTMLElement).textContent = title;
  byId("status", HTMLElement).textContent = done ? subtitle : `${subtitle}; sharpening…`;
  byId("command", HTMLElement).textContent = command;
}

/** @param {[string, string][]} files */
export function saveFiles(files) {
  for (const [name, text] of files) {
    const address = URL.createObjectURL(new Blob([text]));
    make("a", { href: address, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(address), 60_000);
  }
}
