// A key presses the button that has it as `data-key`. Arrows go to the nearest `data-stop`.

const DIRECTIONS = {
  ArrowLeft: [-1, 0], h: [-1, 0],
  ArrowRight: [1, 0], l: [1, 0],
  ArrowUp: [0, -1], k: [0, -1],
  ArrowDown: [0, 1], j: [0, 1],
};

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.isComposing) return;
  // After a refusal the focus is on its explanation, which is in the form but is no field of it.
  const form = target.form ?? target.closest("form");
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && form) {
    event.preventDefault();
    return form.requestSubmit();
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const dialog = document.querySelector("#sheet[open]") ?? document.querySelector("dialog[open]");
  if (dialog?.id === "search" && key === "Escape") return dialog.close();
  const leavesSearch = target.type === "search" && key === "ArrowDown";
  // A field of a dialog that has just closed keeps the focus until the next frame is drawn.
  const isTyping = target.matches("input, textarea, select") && !target.closest("dialog:not([open])");
  if (isTyping && !leavesSearch) return;

  const button = (dialog ?? document).querySelector(`[data-key="${CSS.escape(key)}"]`);
  // Arrows keep scrolling the feed and the panel.
  const scrolls = key.startsWith("Arrow") && target.matches("#feed, #feed *, #panel");
  if (button) {
    event.preventDefault();
    button.click();
  } else if (DIRECTIONS[key] && !scrolls) {
    const stops = [...(dialog ?? document).querySelectorAll("[data-stop]")].filter(
      (stop) => stop.closest("dialog") === dialog,
    );
    if (stops.length) event.preventDefault();
    const next = stops.includes(target) ? neighbour(target, stops, DIRECTIONS[key]) : stops[0];
    (next ?? dialog?.querySelector("[type=search]"))?.focus();
  }
});

function neighbour(from, stops, [dx, dy]) {
  const here = from.getBoundingClientRect();
  const nearest = (candidates) => {
    let best, least = Infinity;
    for (const stop of candidates) {
      const box = stop.getBoundingClientRect();
      const [x, y] = [box.left - here.left, box.top - here.top];
      const [along, across] = dx ? [x * dx, y] : [y * dy, x];
      const distance = along + Math.abs(across) * (dx ? 0.2 : 2);
      if (along > 4 && distance < least) [best, least] = [stop, distance];
    }
    return best;
  };
  // Cards that are scrolled out of sight lie over other lists, so its own list comes first.
  const area = from.closest("#sessions, #columns, dialog, main");
  const own = dx ? area : (from.closest(".column") ?? area);
  const inside = nearest(stops.filter((stop) => own.contains(stop)));
  if (inside || dx || area.matches("dialog")) return inside;
  const elsewhere = stops.filter((stop) => !area.contains(stop));
  return nearest(elsewhere.filter((stop) => dy < 0 || !stop.previousElementSibling));
}
