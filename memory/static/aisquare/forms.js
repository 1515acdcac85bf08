// Sends every form that has a {% guard %}, and keeps what was typed in it until it is saved.
//
// A form gets these events, which bubble: `form:saved` with the server's JSON, `form:filled` when
// its values were replaced, and `form:notice`, which a listener may cancel to show it elsewhere.

const SLOW_MS = 2_000;
const CHECK_LIMIT_MS = 8_000;
const SEND_LIMIT_MS = 60_000;
const DRAFT_LIFE_MS = 7 * 86_400_000;
const DRAFTS = "draft:";
const LOGGED_OUT_AT = "logged-out-at";
const TYPED = "textarea, select, input:not([type=hidden], [type=submit], [type=password])";

const UNREACHABLE = "The server does not answer. Start it with “aisquare open”, then try again.";
const UNANSWERED = "No answer came, so this may or may not be saved. Try again.";
const ANOTHER_USER = "Another user has logged in here. Log in as yourself, then try again.";
const BY_STATUS = {
  401: "You are logged out. Run “aisquare open”, or log in from another tab, then try again here.",
  403: "You may not do this. Ask an admin of this server.",
  404: "This no longer exists.",
  413: "That is too much text. Shorten it.",
};

const user = document.querySelector("meta[name=user]").content;
const states = new WeakMap();
// This tab's drafts. Another tab with the same form may have replaced or erased the stored ones.
const typedHere = new Map();

const guardOf = (form) => form?.querySelector?.(".guard");
const leaves = (form) => "leaves" in guardOf(form).dataset;
const guarded = () => [...document.forms].filter(guardOf);
const fieldsOf = (form) => (leaves(form) ? [] : [...form.querySelectorAll(TYPED)].filter(({ name }) => name));
const hidden = (form, name) => guardOf(form).querySelector(`[name=${name}]`);
const newToken = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(16);
const emit = (form, name, detail) =>
  form.dispatchEvent(new CustomEvent(`form:${name}`, { detail, bubbles: true, cancelable: true }));
// `form.action` would be the admin's field of that name.
const addressOf = (form) => new URL(form.getAttribute("action") ?? "", location.href);

// Drafts

function keyOf(form) {
  const { pathname, searchParams } = addressOf(form);
  const { records } = guardOf(form).dataset;
  const about = records || ["project", "title", "to"].map((name) => searchParams.get(name));
  const action = form.querySelector("[type=hidden][name=action]")?.value;
  return DRAFTS + JSON.stringify([user, pathname, form.getAttribute("id"), action, about]);
}

/** The typed values, with the version that they came from. */
function read(form) {
  const values = {};
  for (const field of fieldsOf(form)) {
    values[field.name] ??= [];
    if (field.options) values[field.name].push(...[...field.selectedOptions].map(({ value }) => value));
    else if (!isTickable(field) || field.checked) values[field.name].push(field.value);
  }
  return { values, seen: hidden(form, "seen").value };
}

const isTickable = ({ type }) => type === "checkbox" || type === "radio";

function fill(form, { values, seen }) {
  for (const field of fieldsOf(form).filter(({ name }) => name in values)) {
    const wanted = values[field.name];
    if (isTickable(field)) field.checked = wanted.includes(field.value);
    else if (!field.options) field.value = wanted[0];
    else {
      // A note must not go to somebody else because its recipient is no longer offered.
      const offered = [...field.options].map(({ value }) => value);
      for (const gone of wanted.filter((value) => !offered.includes(value))) field.add(new Option(gone));
      for (const option of field.options) option.selected = wanted.includes(option.value);
    }
  }
  hidden(form, "seen").value = seen;
  emit(form, "filled");
}

function isDirty(form) {
  const { drawn, wasRefused } = stateOf(form);
  if (wasRefused) return fieldsOf(form).length > 0;
  return JSON.stringify(read(form).values) !== JSON.stringify(drawn.values);
}

/** Runs `use` on the browser's storage. Says whether it could: it may be full, or turned off. */
function stored(use) {
  try {
    use(localStorage);
    return true;
  } catch {
    return false;
  }
}

function keep(form) {
  const state = stateOf(form);
  state.isAtRisk = false;
  if (!isDirty(form)) return forget(form);
  const draft = JSON.stringify({ ...read(form), once: state.once, at: Date.now() });
  state.isAtRisk = !stored((storage) => storage.setItem(keyOf(form), draft));
  typedHere.set(keyOf(form), draft);
}

function forget(form) {
  stateOf(form).isAtRisk = false;
  typedHere.delete(keyOf(form));
  stored((storage) => storage.removeItem(keyOf(form)));
}

function forgetDrafts(isUnwanted) {
  stored((storage) => {
    const keys = Object.keys(storage).filter((key) => key.startsWith(DRAFTS));
    for (const key of keys) if (isUnwanted(key, JSON.parse(storage[key]))) storage.removeItem(key);
  });
}

/** Takes charge of a form when it is first met, and gives it its draft. */
function stateOf(form, { wasRefused = false } = {}) {
  if (states.has(form)) return states.get(form);
  const state = { drawn: read(form), once: newToken(), wasRefused };
  states.set(form, state);
  // After Back, a browser would put the old text into a form that carries the new version.
  form.setAttribute("autocomplete", "off");
  let draft;
  const key = keyOf(form);
  if (!wasRefused) stored((storage) => (draft = JSON.parse(typedHere.get(key) ?? storage.getItem(key))));
  if (draft && JSON.stringify(draft.values) !== JSON.stringify(state.drawn.values)) {
    state.once = draft.once;
    fill(form, draft);
    offerDiscard(notice(form, "This is what you typed earlier and did not save.", "status"), form);
  }
  return state;
}

function offerDiscard(line, form) {
  const discard = Object.assign(document.createElement("button"), { type: "button", textContent: "Discard" });
  discard.addEventListener("click", () => {
    const { wasRefused } = stateOf(form);
    reset(form);
    line.remove();
    // A refused form was drawn with the typed text in it.
    if (wasRefused) location.reload();
  });
  line?.append(discard);
}

function reset(form) {
  forget(form);
  Object.assign(stateOf(form), { once: newToken(), wasRefused: false });
  fill(form, stateOf(form).drawn);
  notice(form, "");
}

function notice(form, message, role = "alert") {
  guardOf(form).querySelector(".form-notice")?.remove();
  if (!message || !emit(form, "notice", { message, role })) return null;
  const line = Object.assign(document.createElement("p"), { className: "form-notice", textContent: message });
  line.setAttribute("role", role);
  guardOf(form).prepend(line);
  line.scrollIntoView({ block: "nearest" });
  return line;
}

// Sending

/** Checks that the server answers and that this user is still logged in. Gives the CSRF token. */
export async function csrfToken() {
  const asked = fetch("/login/current", { signal: AbortSignal.timeout(CHECK_LIMIT_MS) });
  const response = await asked.catch(() => null);
  if (!response?.ok) throw new Error(BY_STATUS[response?.status] ?? UNREACHABLE, { cause: response?.status });
  const login = await response.json();
  if (login.user !== user) throw new Error(ANOTHER_USER, { cause: 401 });
  for (const field of document.getElementsByName("csrfmiddlewaretoken")) field.value = login.token;
  return login.token;
}

async function submit(form, submitter) {
  const state = stateOf(form);
  if (state.isBusy) return;
  const twin = unsavedTwin(form);
  if (twin) return offerDiscard(notice(form, "Nothing was done: save or discard your changes first."), twin);
  const setBusy = (isBusy) => (form.ariaBusy = state.isBusy = isBusy);
  setBusy(true);
  notice(form, "");
  const slow = setTimeout(() => notice(form, "Waiting for the server…", "status"), SLOW_MS);
  try {
    const isLeaving = await (leaves(form) ? leave(form, submitter) : send(form, submitter));
    // The page normally ends here. It stays if the person stops the browser.
    if (isLeaving) await new Promise((resolve) => setTimeout(resolve, SEND_LIMIT_MS));
    notice(form, "");
  } catch (problem) {
    const kept = isDirty(form) ? " Your text is kept." : "";
    notice(form, problem.message + kept);
  }
  clearTimeout(slow);
  setBusy(false);
}

/** The edit form of a button's record, if it holds changes that the button would leave out. */
function unsavedTwin(form) {
  const { records } = guardOf(form).dataset;
  const isTwin = (other) => guardOf(other).dataset.records === records && other.checkVisibility();
  return records && !fieldsOf(form).length && guarded().find((other) => isTwin(other) && isDirty(other));
}

/** Lets the browser send the form. Like `send`, it says whether the page is being left. */
async function leave(form, submitter) {
  const isLogout = form.matches("#log-out");
  if (isLogout) logOut();
  try {
    await csrfToken();
  } catch (problem) {
    if (!isLogout || problem.cause !== 401) throw problem;
    location.reload();
    return true;
  }
  // A form ignores requestSubmit() while its own submit event is still under way.
  await new Promise((resolve) => setTimeout(resolve));
  stateOf(form).mayLeave = true;
  form.requestSubmit(submitter);
  return true;
}

async function send(form, submitter) {
  keep(form);
  const token = await csrfToken().catch((problem) => {
    throw new Error(`Not saved. ${problem.message}`);
  });
  const body = new FormData(form, submitter);
  body.set("csrfmiddlewaretoken", token);
  body.set("once", stateOf(form).once);
  const options = { method: "POST", body, headers: { "X-Form": "1" }, signal: AbortSignal.timeout(SEND_LIMIT_MS) };
  let response, text;
  try {
    response = await fetch(addressOf(form), options);
    text = await response.text();
  } catch {
    throw new Error(UNANSWERED);
  }
  if (response.status === 204) {
    forget(form);
    goTo(new URL(response.headers.get("Location"), addressOf(form)));
    return true;
  }
  if (response.ok && response.headers.get("Content-Type") === "application/json") {
    reset(form);
    emit(form, "saved", JSON.parse(text));
  } else {
    showRefusal(form, response.status, text);
  }
  return false;
}

function goTo(url) {
  const isHere = url.pathname + url.search === location.pathname + location.search;
  if (!isHere) return location.assign(url);
  history.replaceState(null, "", url);
  // A page that is itself the answer to a POST would be posted again by a reload.
  if (url.hash) location.reload();
  else location.replace(url);
}

function showRefusal(form, status, html) {
  const template = Object.assign(document.createElement("template"), { innerHTML: html });
  const answer = template.content;
  const again = [...answer.querySelectorAll("form")].find((one) => guardOf(one) && keyOf(one) === keyOf(form));
  if (again) {
    form.replaceWith(again);
    stateOf(again, { wasRefused: true });
    emit(again, "filled");
  } else if (answer.firstElementChild?.matches(".version")) {
    guardOf(form).querySelector(".version").replaceWith(answer);
    stateOf(form).once = newToken();
  } else {
    const said = answer.querySelector("[data-problem], .errornote, .errorlist, .error:not(:empty)")?.textContent;
    if (!said && status >= 500) throw new Error(UNANSWERED);
    throw new Error(`Not saved. ${said ?? BY_STATUS[status] ?? `The server refused it (${status}).`}`);
  }
  const shown = again ?? form;
  keep(shown);
  for (const change of shown.querySelectorAll(".overtaken dd")) {
    change.scrollTop = change.querySelector("ins, del")?.offsetTop - change.clientHeight / 3;
  }
  shown.querySelector(".errornote, .error:not(:empty)")?.scrollIntoView({ block: "nearest" });
  (shown.querySelector(".overtaken, [aria-invalid]") ?? shown.querySelector(".primary"))?.focus();
}

// Logging out leaves no draft for the next user of this browser, in this tab or another.

function logOut() {
  forgetDrafts(() => true);
  clearForms();
  stored((storage) => storage.setItem(LOGGED_OUT_AT, Date.now()));
}

function clearForms() {
  typedHere.clear();
  for (const form of guarded().filter(isDirty)) {
    reset(form);
    // A refused form was drawn with the typed text in it.
    for (const field of fieldsOf(form)) if (!isTickable(field)) field.value = "";
  }
}

addEventListener("storage", ({ key }) => key === LOGGED_OUT_AT && clearForms());

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!guardOf(form) || event.defaultPrevented) return;
  const state = stateOf(form);
  if (state.mayLeave) return void (state.mayLeave = false);
  event.preventDefault();
  submit(form, event.submitter);
});
document.addEventListener("input", ({ target }) => guardOf(target.form) && keep(target.form));
document.addEventListener("click", ({ target }) => {
  const form = target.closest("[data-discard]")?.closest("form");
  if (guardOf(form)) reset(form);
});
addEventListener("beforeunload", (event) => {
  if (guarded().some((form) => stateOf(form).isAtRisk)) event.preventDefault();
});
addEventListener("pagehide", () => {
  stored((storage) => typedHere.forEach((draft, key) => storage.setItem(key, draft)));
  typedHere.clear();
});
// A page that comes back from the browser's cache is stale. Its drafts survive the reload.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

if (user) forgetDrafts((key, { at }) => !key.includes(user) || at < Date.now() - DRAFT_LIFE_MS);
const meetForms = () => guarded().forEach((form) => stateOf(form));
new MutationObserver(meetForms).observe(document.body, { childList: true, subtree: true });
meetForms();
