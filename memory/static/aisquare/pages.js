// What the pages with a toolbar have: the board's keys, and dialogs such as the project switcher.

import "./keys.js";

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-open]");
  if (opener) document.getElementById(opener.dataset.open).showModal();
  else if (target.matches("#projects, #help")) target.close();
  else target.closest("[data-close]")?.closest("dialog")?.close();
});
