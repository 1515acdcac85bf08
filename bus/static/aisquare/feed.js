import { highlight, parse, toast } from "./dom.js";
import { ask } from "./server.js";

const KEPT = 300;
const feed = document.getElementById("feed");

/** Newest first. Whoever has scrolled down keeps their place. */
export function addEvent(html) {
  const line = parse(html).firstElementChild;
  const top = feed.scrollTop;
  const anchor = top > 0 && feed.firstElementChild;
  const before = anchor && anchor.getBoundingClientRect().top;
  highlight(line);
  feed.prepend(line);
  if (anchor) feed.scrollTop = top + anchor.getBoundingClientRect().top - before;
  else if (feed.children.length > KEPT && !feed.querySelector(":focus")) trim();
}

export function resetFeed(html) {
  feed.replaceChildren(parse(html));
}

function trim() {
  const surplus = [...feed.children].slice(KEPT / 2);
  const earlier = document.getElementById("earlier").content.cloneNode(true);
  earlier.querySelector("button").dataset.earlier = surplus[0].dataset.seq;
  for (const line of surplus) line.remove();
  feed.append(earlier);
}

export async function showEarlier(button) {
  try {
    const lines = parse(await (await ask(`feed?up_to=${button.dataset.earlier}`)).text());
    if (!button.isConnected) return;
    feed.focus({ preventScroll: true });
    button.parentElement.replaceWith(lines);
  } catch (problem) {
    toast(problem.message, { long: true });
  }
}
