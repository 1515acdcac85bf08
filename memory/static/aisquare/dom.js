// Changing the page in place, so that focus, selection and scroll positions survive.

import { board } from "./server.js";

// The server's clock decides when a lease ends, and this machine's may differ.
const skew = Date.parse(board.dataset.now) - Date.now();

export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  tick(template.content);
  return template.content;
}

export function tick(root = document) {
  for (const time of root.querySelectorAll("time[data-style]")) {
    const moment = new Date(time.dateTime);
    const text = wording((Date.now() + skew - moment) / 1000, time.dataset.style);
    if (time.textContent !== text) time.textContent = text;
  }
}

function wording(age, style) {
  if (style === "left") return `${span(Math.max(-age, 0))} left`;
  if (age < 60) return "now";
  return style === "short" ? span(age) : `${span(age)} ago`;
}

function span(seconds) {
  for (const [unit, length, from] of [["d", 86400, 86400], ["h", 3600, 5400], ["m", 60, 60]]) {
    if (seconds >= from) return `${Math.round(seconds / length)}${unit}`;
  }
  return `${Math.floor(seconds)}s`;
}

/** Make the children of `root` like those of `model`. Elements with an id are matched by it. */
export function morph(root, model) {
  const focused = document.activeElement;
  morphChildren(root, model);
  // A card that went to another column is a new element.
  if (focused !== document.activeElement) {
    const successor = focused.isConnected ? focused : document.getElementById(focused.id);
    successor?.focus({ preventScroll: true });
  }
}

function morphChildren(parent, model) {
  const wanted = [...model.childNodes].filter((node) => !isPadding(node, parent));
  const pools = Map.groupBy(parent.childNodes, key);
  const pairs = wanted.map((node) => [pools.get(key(node))?.shift(), node]);
  for (const unused of [...pools.values()].flat()) unused.remove();
  let next = parent.firstChild;
  for (const [old, node] of pairs) {
    if (old) update(old, node);
    else if (node.id) highlight(node);
    if (old && old === next) next = next.nextSibling;
    else parent.insertBefore(old ?? node, next);
  }
}

const key = (node) => `${node.nodeName}#${node.id ?? ""}`;

// Matching the blanks between blocks would move elements about, which resets their scroll.
function isPadding(node, parent) {
  const holdsBlocks = parent.matches("div, section, dialog, ol, dl");
  return holdsBlocks && node.nodeType === Node.TEXT_NODE && !node.data.trim();
}

function update(old, node) {
  if (old.isEqualNode(node)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.data = node.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    // Whether a dialog or a long text is open is the reader's choice.
    if (!node.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of node.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  morphChildren(old, node);
}

export function highlight(element) {
  if (!element.matches(".card, .session, .event")) return;
  element.classList.add("fresh");
  element.addEventListener("animationend", () => element.classList.remove("fresh"), { once: true });
}

let toastTimer;

export function toast(message, { long = false } = {}) {
  const note = document.getElementById("toast");
  // Showing it anew lifts it above any dialog that was opened since.
  note.togglePopover(false);
  note.togglePopover(true);
  note.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => note.togglePopover(false), long ? 9000 : 3000);
}
