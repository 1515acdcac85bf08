// The editor's live preview. A refusal replaces the form, so its parts are looked up each time.

import { csrfToken } from "../forms.js";

const PAUSE_MS = 200;

const part = (id) => document.getElementById(id);
let timer;
let turn = Promise.resolve();

async function render() {
  const form = part("editor");
  const body = new FormData();
  for (const name of ["key", "title", "type", "text"]) body.set(name, form.elements[name].value);
  body.set("csrfmiddlewaretoken", await csrfToken());
  const response = await fetch(form.dataset.preview, { method: "POST", body });
  if (!response.ok) throw new Error(response.status === 413 ? "That is too much text." : "The server refused it.");
  part("preview").innerHTML = await response.text();
  follow();
}

/** One request at a time, so that no answer overtakes a later one. */
function refresh() {
  turn = turn.then(render).catch((problem) => (part("preview").textContent = `No preview. ${problem.message}`));
}

function follow() {
  const [text, preview] = [part("id_text"), part("preview")];
  const room = text.scrollHeight - text.clientHeight;
  if (room > 0) preview.scrollTop = (text.scrollTop / room) * (preview.scrollHeight - preview.clientHeight);
}

document.addEventListener("input", ({ target }) => {
  if (target.form !== part("editor")) return;
  clearTimeout(timer);
  timer = setTimeout(refresh, PAUSE_MS);
});
document.addEventListener("form:filled", refresh);
document.addEventListener("click", ({ target }) => {
  target.closest("#preview a[href]:not([href^='#'])")?.setAttribute("target", "_blank");
  if (target === part("flip")) target.ariaPressed = target.ariaPressed !== "true";
});
document.addEventListener("scroll", ({ target }) => target === part("id_text") && follow(), true);

// On a slow connection, the person may be typing already.
if (!document.activeElement.form) {
  part(part("id_title").value && location.hash !== "#id_title" ? "id_text" : "id_title").focus();
}
refresh();
