// What every page of the wiki has: the board's keys, and its project switcher.

import "../keys.js";

const projects = document.getElementById("projects");

document.getElementById("switch").addEventListener("click", () => projects.showModal());
projects.addEventListener("click", ({ target }) => {
  if (target === projects || target.closest("[data-close]")) projects.close();
});
