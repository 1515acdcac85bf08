// Answering a question in place. The markup is shared by all boards, so the page has the CSRF token.

import { parse, toast } from "./dom.js";
import { ask, board } from "./server.js";

const sending = new WeakSet();

board.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  if (sending.has(form)) return;
  sending.add(form);
  await send(form).catch((problem) => toast(problem.message, { long: true }));
  sending.delete(form);
});

async function send(form) {
  const headers = { "X-CSRFToken": board.dataset.csrf };
  const response = await ask("do/note", { method: "POST", headers, body: new FormData(form) });
  if (!response.ok) {
    throw new Error(parse(await response.text()).querySelector(".errorlist, .error").textContent);
  }
  const { warning } = await response.json();
  form.reset();
  toast(`Answered. ${warning}`.trim(), { long: !!warning });
}
