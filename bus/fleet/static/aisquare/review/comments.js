// Comments on lines. All of them are in one field of the form, so its draft keeps them.

const { commit } = document.getElementById("review").dataset;
const form = document.getElementById("send-back");
const lines = new Map([...document.querySelectorAll(".line")].map((line) => [keyOf(placeOf(line)), line]));
let comments = [];

function placeOf(line) {
  return {
    path: line.closest(".file").dataset.path,
    line: Number(line.dataset.line),
    is_removed: line.matches(".removed"),
    commit,
    code: line.querySelector("code").textContent,
  };
}

function keyOf(place) {
  return JSON.stringify([place.commit, place.path, place.line, place.is_removed]);
}

function written() {
  const kept = comments.filter(({ text }) => text.trim());
  const count = kept.length === 1 ? "1 comment" : `${kept.length || "No"} comments`;
  document.getElementById("tally").textContent = `${count} so far.`;
  return kept;
}

function save() {
  form.elements.comments.value = JSON.stringify(written());
  form.elements.comments.dispatchEvent(new Event("input", { bubbles: true }));
}

/** Shows a comment under its line or, if that is on another page or in older code, in the form. */
function show(comment) {
  const box = document.getElementById("comment").content.firstElementChild.cloneNode(true);
  const field = box.querySelector("textarea");
  const line = lines.get(keyOf(comment));
  const older = comment.commit === commit ? "" : ", in older code";
  box.querySelector(".place").textContent = `${comment.path}:${comment.line}${older}`;
  field.value = comment.text;
  field.addEventListener("input", () => {
    comment.text = field.value;
    save();
  });
  box.querySelector("button").addEventListener("click", () => {
    comments = comments.filter((other) => other !== comment);
    box.remove();
    save();
    line?.querySelector("button").focus();
  });
  if (line) line.after(box);
  else document.getElementById("elsewhere").append(box);
}

function load() {
  for (const box of document.querySelectorAll(".comment")) box.remove();
  comments = JSON.parse(form.elements.comments.value || "[]");
  written().forEach(show);
}

function begin({ target }) {
  const line = target.closest(".line > button")?.parentElement;
  if (!line) return;
  if (!line.nextElementSibling?.matches(".comment")) {
    comments.push({ ...placeOf(line), text: "" });
    show(comments.at(-1));
  }
  line.nextElementSibling.querySelector("textarea").focus();
}

if (form) {
  document.getElementById("diff").addEventListener("click", begin);
  form.addEventListener("form:filled", load);
  load();
} else {
  for (const line of lines.values()) line.querySelector("button").disabled = true;
}
