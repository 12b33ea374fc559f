// Requests to the server, which does all the work. A newer request on a channel cancels the older one.

/**
 * @typedef {{ message: string, field?: string | null, book?: string | null, line?: number, start?: number, end?: number }} Mistake
 * @typedef {{ chart: string, area: number[], label: string, bar: [string, number, number] }} Bar
 * @typedef {{ title: string, subtitle: string, html: string, bars: Bar[], command: string, done: boolean, career?: number }} Shown
 * @typedef {Partial<Shown> & { error?: Mistake, form?: import("./form.js").Form, files?: [string, string][] }} Answer
 */

const tab = crypto.randomUUID();
/** @type {Map<string, AbortController>} */
const underWay = new Map();

/** @param {string} channel */
export function cancel(channel) {
  underWay.get(channel)?.abort();
}

/**
 * Calls `receive` with each answer as it comes, unless a newer request has taken the channel.
 * @param {string} channel
 * @param {object} request
 * @param {(answer: Answer) => void} receive
 * @returns {Promise<boolean>} False if it was cancelled.
 */
export async function ask(channel, request, receive) {
  cancel(channel);
  const controller = new AbortController();
  underWay.set(channel, controller);
  try {
    const body = JSON.stringify({ channel: `${tab} ${channel}`, ...request });
    const response = await fetch("api/work", { method: "POST", headers: { "Content-Type": "application/json" }, body, signal: controller.signal });
    if (!response.ok || !response.body) throw new Error(response.status === 413 ? "That is too large for the workbench; use the command line." : await response.text());
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let unread = "";
    for (let piece = await reader.read(); !piece.done && !controller.signal.aborted; piece = await reader.read()) {
      const lines = (unread + piece.value).split("\n");
      unread = lines.pop() ?? "";
      for (const line of lines) receive(JSON.parse(line));
    }
  } catch (cause) {
    const message = cause instanceof TypeError ? "The workbench's server does not answer. Is `downtime serve` still running?" : String(cause);
    if (!controller.signal.aborted) receive({ error: { message } });
  }
  return !controller.signal.aborted;
}
