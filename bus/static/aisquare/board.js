import { announce } from "./alerts.js";
import "./answers.js";
import { close, open, openForm, refreshPanel } from "./dialogs.js";
import { morph, parse, tick } from "./dom.js";
import { addEvent, resetFeed, showEarlier } from "./feed.js";
import "./keys.js";
import { LOGGED_OUT } from "./server.js";
import { listen } from "./stream.js";

const LABELS = { live: "Live", offline: "Offline", out: "Logged out", barred: "No access" };
const BARRED = "You no longer have access to this project. An admin of the server can give it back.";
const connection = document.getElementById("connection");
const outage = document.getElementById("outage");

function showStatus(status) {
  if (connection.dataset.state === status) return;
  connection.dataset.state = status;
  connection.textContent = LABELS[status];
  const since = new Date().toLocaleTimeString([], { timeStyle: "short" });
  const offline = `Offline since ${since}. The board catches up when the server is back; “aisquare open” starts it.`;
  outage.textContent = { out: LOGGED_OUT, barred: BARRED }[status] ?? offline;
  outage.hidden = status === "live";
  announce({ trouble: status === "live" ? "" : LABELS[status] });
}

let pressedOn;
document.addEventListener("pointerdown", (event) => (pressedOn = event.target));

document.addEventListener("click", (event) => {
  const { target } = event;
  const button = target.closest("button");
  if (button?.dataset.form) openForm(button.dataset.form);
  else if (button?.dataset.open) open(button.dataset.open);
  else if (button?.dataset.earlier) showEarlier(button);
  else if (button?.matches("[data-close]")) close(button.closest("dialog"));
  else if (target === pressedOn && isBackdrop(event)) close(target);
});

// A stray click never closes a form, as that would lose what was typed.
function isBackdrop({ target, clientX: x, clientY: y }) {
  const box = target.getBoundingClientRect();
  const outside = x < box.left || x > box.right || y < box.top || y > box.bottom;
  return outside && target.matches("dialog:not(#sheet)");
}

document.addEventListener("pointerover", ({ target }) => {
  if (target.matches("time")) target.title = new Date(target.dateTime).toLocaleString();
});

tick();
setInterval(tick, 1000);
announce();
refreshPanel();
listen({
  status: showStatus,
  reset: resetFeed,
  feed(html) {
    addEvent(html);
    refreshPanel();
  },
  state(html) {
    morph(document.getElementById("state"), parse(html));
    announce();
    refreshPanel();
  },
});
