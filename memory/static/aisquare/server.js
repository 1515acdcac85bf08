// Asking the server for the parts of this project's board.

export const board = document.getElementById("board");

export const LOGGED_OUT = "You are logged out. Run “aisquare open” to log in again.";
const UNREACHABLE = "The server does not answer. Start it with “aisquare open”, then try again.";

export function address(path) {
  const url = new URL(path, new URL("/board/", location.origin));
  url.searchParams.set("project", board.dataset.project);
  return url;
}

/** Gives a response that is ours to show, or throws an error whose message is. */
export async function ask(path, options) {
  const response = await fetch(address(path), options).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (response.status === 401) throw new Error(LOGGED_OUT);
  if (response.status === 413) throw new Error("That is too much text. Shorten it.");
  if (!response.headers.has("X-Board")) {
    throw new Error(`The server refused that (${response.status}). Reload the page and try again.`);
  }
  return response;
}
