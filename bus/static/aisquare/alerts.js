// Telling someone who looks elsewhere that a session needs them.

import { toast } from "./dom.js";
import { board } from "./server.js";

const WISH = "aisquare-notify";
const bell = document.getElementById("notify");
const icon = document.querySelector("link[rel=icon]");
const calm = { title: document.title, icon: icon.href };
const needy = () => [...document.querySelectorAll(".session.attention")];
const wanted = () => window.Notification?.permission === "granted" && !!localStorage.getItem(WISH);
let announced = new Set(needy().map((session) => session.id));

export function announce({ trouble = "" } = {}) {
  const sessions = needy();
  const alarm = sessions.length ? `(${sessions.length}) NEEDS YOU · ` : "";
  document.title = `${trouble && `${trouble} · `}${alarm}${calm.title}`;
  const href = alarm ? new URL(board.dataset.alarmIcon, location).href : calm.icon;
  if (icon.href !== href) icon.href = href;
  if (wanted()) sessions.filter((session) => !announced.has(session.id)).forEach(notify);
  announced = new Set(sessions.map((session) => session.id));
}

function notify(session) {
  const body = session.dataset.asks ?? session.querySelector(".says")?.textContent ?? "";
  try {
    // With one tag, several tabs raise one notification.
    const options = { body, tag: session.id, renotify: true };
    const notification = new Notification(`${session.dataset.name} needs you`, options);
    notification.onclick = () => {
      window.focus();
      location.hash = session.hash;
    };
  } catch {
    // Phones offer notifications only to service workers. The title still tells.
  }
}

const showWish = () => bell.setAttribute("aria-pressed", wanted());

bell.addEventListener("click", async () => {
  if (wanted()) {
    localStorage.removeItem(WISH);
    toast("Notifications are off.");
  } else if ((await window.Notification?.requestPermission()) === "granted") {
    localStorage.setItem(WISH, "on");
    toast("You will be notified when a session needs you.");
  } else {
    toast("The browser blocks notifications here. Allow them in its site settings.", { long: true });
  }
  showWish();
});
window.addEventListener("storage", showWish);
showWish();
