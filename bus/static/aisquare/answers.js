// Answering a question in place. The board redraws its box, so whatever is said goes in a toast.

import { toast } from "./dom.js";
import { board } from "./server.js";

board.addEventListener("form:saved", ({ detail: { warning } }) => {
  toast(`Answered. ${warning}`.trim(), { long: !!warning });
});

board.addEventListener("form:notice", (event) => {
  event.preventDefault();
  toast(event.detail.message, { long: true });
});
