// The live preview, and care that what was typed is not lost.

const PAUSE_MS = 200;
const KEEP = "Your text is not saved.";

const form = document.getElementById("editor");
const preview = document.getElementById("preview");
const flip = document.getElementById("flip");
const { text, title } = form.elements;
const trouble = Object.assign(document.createElement("p"), { className: "error", role: "alert" });
let unsaved = "unsaved" in form.dataset;
let timer;
let turn = Promise.resolve();

form.prepend(trouble);

async function rendered() {
  const sent = { method: "POST", body: new FormData(form) };
  const response = await fetch(form.dataset.preview, sent).catch(() => {
    throw new Error(`The server does not answer. ${KEEP} Start it with “aisquare open”, then save.`);
  });
  if (response.status === 413) throw new Error(`That is too much text. ${KEEP} Split the page.`);
  if (response.ok) return response.text();
  const cause = response.status === 401 ? "You are logged out" : "The server refused that";
  throw new Error(`${cause}. ${KEEP} Copy it, run “aisquare open”, and edit the page again.`);
}

/** One request at a time, so that no answer overtakes a later one. Says whether it came. */
function refresh() {
  clearTimeout(timer);
  turn = turn.then(rendered).then(
    (html) => {
      preview.innerHTML = html;
      trouble.textContent = "";
      follow();
      return true;
    },
    (problem) => {
      trouble.textContent = problem.message;
      return false;
    },
  );
  return turn;
}

function follow() {
  const room = text.scrollHeight - text.clientHeight;
  if (room > 0) preview.scrollTop = (text.scrollTop / room) * (preview.scrollHeight - preview.clientHeight);
}

form.addEventListener("input", () => {
  unsaved = true;
  clearTimeout(timer);
  timer = setTimeout(refresh, PAUSE_MS);
});
// Posting to a server that is gone, or that wants a login, would take the text off the screen.
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.ariaBusy === "true") return;
  form.ariaBusy = "true";
  if (await refresh()) {
    unsaved = false;
    form.submit();
  } else {
    form.ariaBusy = "false";
  }
});
preview.addEventListener("click", ({ target }) => target.closest("a[href]:not([href^='#'])")?.setAttribute("target", "_blank"));
flip.addEventListener("click", () => (flip.ariaPressed = flip.ariaPressed !== "true"));
text.addEventListener("scroll", follow);
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
addEventListener("pageshow", () => (form.ariaBusy = "false"));

const theirs = document.querySelector(".overtaken > .diff");
const firstChange = theirs?.querySelector("ins, del");
if (firstChange) theirs.scrollTop = firstChange.offsetTop - theirs.offsetTop - theirs.clientHeight / 3;
(title.value && location.hash !== "#id_title" ? text : title).focus();
refresh();
