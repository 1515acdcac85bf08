// The graph. Zooming moves pages apart and leaves their size, so labels appear as there is room.

import { layOut } from "./layout.js";

const ZOOM = { least: 0.05, most: 12, fitted: 2, step: 1.4 };
const LABEL = { chars: 30, charWidth: 6.4, height: 15, overDots: 12 };
const SLOP = 4;
const PAN_STEP = 80;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const svg = document.getElementById("graph");
const card = document.getElementById("chosen");
const { nodes, links, centre } = JSON.parse(document.getElementById("drawing").textContent);
const byId = new Map(nodes.map((node) => [node.id, Object.assign(node, { neighbours: new Set() })]));
const edges = links.map(([from, to]) => ({ from: byId.get(from), to: byId.get(to) }));
const view = { x: 0, y: 0, scale: 1 };
const pointers = new Map();
let chosen, hovered, press, frame;

function element(parent, name, attributes = {}) {
  const made = parent.appendChild(document.createElementNS(svg.namespaceURI, name));
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  return made;
}

const [allEdges, nearEdges] = ["edges", "edges near"].map((look) => element(svg, "path", { class: look }));
for (const { from, to } of edges) {
  from.neighbours.add(to);
  to.neighbours.add(from);
}
const most = Math.max(...nodes.map((node) => node.neighbours.size), 8);
for (const node of nodes) {
  const letters = [...node.title];
  node.radius = 3.5 + 6.5 * Math.sqrt(node.neighbours.size / most);
  node.shape = element(svg, "a", { href: node.url, class: `type-${node.type}`, tabindex: -1, "aria-label": node.title });
  node.shape.node = node;
  node.shape.classList.toggle("centre", node.id === centre);
  element(node.shape, "circle", { r: 13, class: "reach" });
  element(node.shape, "circle", { r: node.radius });
  node.label = element(node.shape, "text", { y: node.radius + 13 });
  node.label.textContent = letters.length > LABEL.chars ? `${letters.slice(0, LABEL.chars).join("")}…` : node.title;
}
// Who gets a label first, and where the Tab key enters.
const ranked = nodes.toSorted((a, b) => (b.id === centre) - (a.id === centre) || b.neighbours.size - a.neighbours.size);
ranked[0].shape.tabIndex = 0;
svg.append(...ranked.map((node) => node.shape).reverse());

const onScreen = (node) => [view.x + node.x * view.scale, view.y + node.y * view.scale];
const line = ({ from, to }) => `M${onScreen(from)}L${onScreen(to)}`;
const nodeOf = (event) => event.target.closest("a")?.node;

function redraw() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(draw);
}

function draw() {
  const lit = hovered ?? chosen;
  const isNear = (node) => !lit || node === lit || lit.neighbours.has(node);
  allEdges.setAttribute("d", edges.map(line).join(""));
  nearEdges.setAttribute("d", edges.filter(({ from, to }) => from === lit || to === lit).map(line).join(""));
  svg.classList.toggle("lit", Boolean(lit));
  const taken = [];
  const dots = nodes.filter(isNear).map(onScreen);
  for (const node of new Set([lit ?? ranked[0], ...ranked])) {
    const [x, y] = onScreen(node);
    const box = { x, y: y + node.radius, half: (node.label.textContent.length * LABEL.charWidth) / 2 + 6 };
    const isClear = (other) => Math.abs(other.x - x) > other.half + box.half || Math.abs(other.y - box.y) > LABEL.height;
    const isCovered = ([left, top]) => Math.abs(left - x) < box.half && top > box.y && top < box.y + LABEL.height + 3;
    const isNamed = isNear(node) && taken.every(isClear) && (taken.length < LABEL.overDots || !dots.some(isCovered));
    if (isNamed) taken.push(box);
    node.shape.setAttribute("transform", `translate(${x} ${y})`);
    node.shape.classList.toggle("far", !isNear(node));
    node.shape.classList.toggle("named", isNamed);
  }
}

function fit() {
  const [[left, right], [top, bottom]] = ["x", "y"].map((axis) => {
    const places = nodes.map((node) => node[axis]);
    return [Math.min(...places), Math.max(...places)];
  });
  const { clientWidth: width, clientHeight: height } = svg;
  view.scale = Math.min((width - 110) / (right - left), (height - 80) / (bottom - top), ZOOM.fitted);
  view.x = (width - (left + right) * view.scale) / 2;
  view.y = (height - (top + bottom) * view.scale) / 2;
  redraw();
}

function pan(x, y) {
  view.x += x;
  view.y += y;
  redraw();
}

function zoom(factor, [x, y] = chosen ? onScreen(chosen) : [svg.clientWidth / 2, svg.clientHeight / 2]) {
  const by = Math.min(Math.max(view.scale * factor, ZOOM.least), ZOOM.most) / view.scale;
  view.scale *= by;
  pan((x - view.x) * (1 - by), (y - view.y) * (1 - by));
}

function choose(node) {
  chosen?.shape.classList.remove("chosen");
  chosen = node;
  card.hidden = !node;
  redraw();
  if (!node) return;
  node.shape.classList.add("chosen");
  for (const other of nodes) other.shape.tabIndex = other === node ? 0 : -1;
  card.querySelector("h2").textContent = node.title;
  card.querySelector(".hint").textContent = `${node.type}, linked with ${node.neighbours.size} of those shown`;
  card.querySelector(".gist").textContent = node.summary;
  card.querySelector("#open").href = node.url;
  card.querySelector("#around").href = node.around;
}

function step(from, [dx, dy]) {
  const cost = (node) => {
    const [x, y] = [node.x - from.x, node.y - from.y];
    return x * dx + y * dy > 0 ? x * dx + y * dy + 2 * Math.abs(x * dy + y * dx) : Infinity;
  };
  const next = nodes.reduce((best, node) => (cost(node) < cost(best) ? node : best), from);
  const [x, y] = onScreen(next);
  const excess = (place, room) => Math.min(Math.max(place, 40), room - 40) - place;
  pan(excess(x, svg.clientWidth), excess(y, svg.clientHeight));
  next.shape.focus({ preventScroll: true });
}

function placeOf(event) {
  const { left, top } = svg.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

svg.addEventListener("pointerdown", (event) => {
  if (event.button) return;
  const node = nodeOf(event);
  pointers.set(event.pointerId, placeOf(event));
  press = { node, wasChosen: node === chosen, moved: pointers.size > 1 };
});
addEventListener("pointermove", (event) => {
  const [was, now] = [pointers.get(event.pointerId), placeOf(event)];
  if (!was || !(press.moved ||= apart(was, now) > SLOP)) return;
  const [x, y] = [now[0] - was[0], now[1] - was[1]];
  const other = [...pointers.values()].find((place) => place !== was);
  pointers.set(event.pointerId, now);
  if (other) return zoom(apart(now, other) / (apart(was, other) || 1), other);
  if (!press.node) return pan(x, y);
  press.node.x += x / view.scale;
  press.node.y += y / view.scale;
  redraw();
});
for (const type of ["pointerup", "pointercancel"]) addEventListener(type, (event) => pointers.delete(event.pointerId));
svg.addEventListener("click", (event) => {
  // A click by the keyboard has no detail. That, and one for a new tab, are the browser's.
  if (!event.detail || event.ctrlKey || event.metaKey) return;
  if (press.moved || !press.wasChosen) event.preventDefault();
  if (!press.moved) choose(press.node);
});
for (const type of ["pointerover", "pointerleave"]) {
  svg.addEventListener(type, (event) => {
    if (pointers.size || event.pointerType !== "mouse") return;
    hovered = nodeOf(event);
    redraw();
  });
}
svg.addEventListener("dragstart", (event) => event.preventDefault());
// Chromium makes an SVG element focusable if it listens for focus.
svg.parentNode.addEventListener("focusin", (event) => {
  if (!nodeOf(event)) return;
  hovered = undefined;
  choose(nodeOf(event));
});
svg.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : event.ctrlKey ? 0.01 : 0.002)), placeOf(event));
}, { passive: false });
addEventListener("keydown", (event) => {
  if (event.altKey || event.metaKey || event.target.closest("input, dialog")) return;
  if (event.key === "Escape") {
    chosen?.shape.blur();
    choose();
  }
  const arrow = ARROWS[event.key];
  if (!arrow) return;
  event.preventDefault();
  if (event.shiftKey) pan(-arrow[0] * PAN_STEP, -arrow[1] * PAN_STEP);
  else if (chosen) step(chosen, arrow);
  else ranked[0].shape.focus();
});
document.getElementById("closer").addEventListener("click", () => zoom(ZOOM.step));
document.getElementById("further").addEventListener("click", () => zoom(1 / ZOOM.step));
document.getElementById("fit").addEventListener("click", fit);

layOut(nodes, edges, svg.clientWidth / svg.clientHeight);
new ResizeObserver(fit).observe(svg);
