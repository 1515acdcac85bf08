// Asking the server for the parts of this project's board.

export const board = document.getElementById("board");

export const LOGGED_OUT = "You are logged out. Run “aisquare open” to log in again.";
const LIMIT_MS = 10_000;
const UNREACHABLE = "The server does not answer. Start it with “aisquare open”, then try again.";

export function address(path) {
  const url = new URL(path, new URL("/board/", location.origin));
  url.searchParams.set("project", board.dataset.project);
  return url;
}

/** Gives a response that is ours to show, or throws an error whose message is. */
export async function ask(path) {
  const response = await fetch(address(path), { signal: AbortSignal.timeout(LIMIT_MS) }).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (response.status === 401) throw new Error(LOGGED_OUT);
  if (!response.headers.has("X-Board")) {
    throw new Error(`The server refused that (${response.status}). Reload the page and try again.`);
  }
  return response;
}
