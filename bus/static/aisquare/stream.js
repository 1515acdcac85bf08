// Staying connected. A browser allows six connections to a host, for all of its tabs together.
// So only a few tabs hold a stream open; the others connect, catch up and let go, again and again.

import { address, board } from "./server.js";

const SLOTS = 3;
const RETRY_MS = 1500;
// The server speaks at least every 15 seconds.
const SILENCE_MS = 40_000;
const REFUSALS = { 401: "out", 403: "barred", 404: "barred" };

/** `handlers` has a function for each kind of message, and `status`: live, offline, out, barred. */
export function listen(handlers) {
  let position = board.dataset.position;
  let holding = false;
  let source, timer;

  function connect() {
    source?.close();
    source = new EventSource(address(`stream?after=${position}${holding ? "" : "&once"}`));
    let paused = false;
    for (const name of ["feed", "reset", "state", "alive", "pause"]) {
      source.addEventListener(name, (message) => {
        position = message.lastEventId;
        paused = name === "pause";
        handlers[name]?.(JSON.parse(message.data).html);
        handlers.status("live");
        after(SILENCE_MS, lost);
      });
    }
    source.onerror = () => {
      // After a pause the browser reconnects by itself, even in a tab whose timers it slows.
      if (!paused) lost();
      paused = false;
    };
    after(SILENCE_MS, lost);
  }

  async function lost() {
    source.close();
    after(RETRY_MS, connect);
    // An EventSource does not tell why it failed.
    const failed = source;
    const probe = { method: "HEAD", signal: AbortSignal.timeout(RETRY_MS / 2) };
    const response = await fetch(address("feed?up_to=0"), probe).catch(() => null);
    if (source === failed) handlers.status(REFUSALS[response?.status] ?? "offline");
  }

  function after(delay, deed) {
    clearTimeout(timer);
    timer = setTimeout(deed, delay);
  }

  function hold(wanted) {
    holding = wanted;
    connect();
  }

  if (navigator.locks) {
    connect();
    takeSlot(() => hold(true));
  } else {
    // There are no locks over plain HTTP from another machine. Few tabs can be seen at once.
    hold(!document.hidden);
    document.addEventListener("visibilitychange", () => hold(!document.hidden));
  }
}

/** Wait for any one slot, and keep it until the tab closes. */
function takeSlot(onTaken) {
  const others = new AbortController();
  for (let slot = 0; slot < SLOTS; slot++) {
    navigator.locks
      .request(`aisquare-stream-${slot}`, { signal: others.signal }, () => {
        if (others.signal.aborted) return undefined;
        others.abort();
        onTaken();
        return new Promise(() => {});
      })
      .catch(() => {});
  }
}
