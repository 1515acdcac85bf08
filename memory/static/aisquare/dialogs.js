// The panel follows the address and stays current. A form belongs to whoever types in it.

import { morph, parse, toast } from "./dom.js";
import "./forms.js";
import { ask } from "./server.js";

const [panel, sheet, search, found] = ["panel", "sheet", "search", "found"].map((id) =>
  document.getElementById(id),
);
const query = search.querySelector("input");
const ROUTE = /^#((?:task|session|column)\/[\w%~-][\w%.~-]*(?:\?\w+=\d+)?)$/;
const complain = (problem) => toast(problem.message, { long: true });
const part = async (path) => parse(await (await ask(path)).text());

/** One request at a time: calls that come meanwhile make it run once more. */
function coalesced(work) {
  let running = false;
  let again = false;
  return async () => {
    again = true;
    if (running) return;
    running = true;
    while (again) {
      again = false;
      await work().catch(complain);
    }
    running = false;
  };
}

const route = () => ROUTE.exec(location.hash)?.[1];
let shown, opener;

export const refreshPanel = coalesced(async () => {
  const path = route();
  if (!path) return panel.close();
  const content = await part(path);
  if (path !== route()) return;
  if (panel.open && path === shown) return morph(panel, content);
  shown = path;
  search.close();
  if (!panel.open) opener = document.activeElement.id;
  panel.replaceChildren(content);
  if (!panel.open) panel.showModal();
  panel.scrollTop = 0;
  panel.focus();
});

window.addEventListener("hashchange", refreshPanel);

// Unlike `close`, this comes at once, before an update can open the panel again.
panel.addEventListener("cancel", forgetRoute);
panel.addEventListener("close", () => {
  if (!panel.open) document.getElementById(opener)?.focus({ preventScroll: true });
});

function forgetRoute() {
  history.replaceState(null, "", location.pathname + location.search);
}

export function close(dialog) {
  if (dialog === panel) forgetRoute();
  dialog.close();
}

export function open(id) {
  document.getElementById(id).showModal();
  if (id === "search") {
    query.select();
    runSearch();
  }
}

const runSearch = coalesced(async () => {
  found.replaceChildren(await part(`search?${new URLSearchParams({ q: query.value })}`));
});
query.addEventListener("input", runSearch);

export async function openForm(path) {
  try {
    const form = await part(path);
    if (sheet.open) return;
    sheet.replaceChildren(form);
    sheet.showModal();
    sheet.querySelector(".field > :is(input, textarea), .primary")?.focus();
  } catch (problem) {
    complain(problem);
  }
}

sheet.addEventListener("form:saved", ({ detail: { message, warning } }) => {
  sheet.close();
  toast(`${message} ${warning}`.trim(), { long: !!warning });
});
