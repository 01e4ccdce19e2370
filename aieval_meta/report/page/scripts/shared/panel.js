// The side panel.

import { addHistoryEntry } from "./back.js";
import { byId, present, userText } from "./dom.js";

export const panel = byId("panel");
let panelHandlers = {};

// `step` is called with -1 or 1 for the arrow keys and buttons, and `closed` once the panel has closed.
// `place` says how far those steps have come, as in "3 of 12".
export function showPanel(title, content, { step, closed, place }) {
  panelHandlers = { step, closed };
  const details = byId("details");
  const hadFocus = details.contains(document.activeElement);
  byId("panel-title").replaceChildren(userText("span", "", title));
  byId("panel-place").textContent = place;
  details.replaceChildren(...present([content]));
  if (!panel.open) panel.showModal();
  addHistoryEntry();
  if (hadFocus) details.focus();
  details.scrollTop = 0;
}

byId("panel-previous").addEventListener("click", () => panelHandlers.step(-1));
byId("panel-next").addEventListener("click", () => panelHandlers.step(1));
byId("panel-close").addEventListener("click", () => panel.close());
panel.addEventListener("close", () => panel.open || panelHandlers.closed());

// Only a single click that also began outside closes it: not a double click's second, nor a drag that selects text.
let pressedOutside = false;
panel.addEventListener("mousedown", (event) => {
  pressedOutside = event.target === panel && event.detail < 2;
  if (event.target === panel) event.preventDefault();
});
panel.addEventListener("click", (event) => pressedOutside && event.target === panel && panel.close());

// Up and down scroll the details while those have the focus, so that a keyboard can read a long case.
panel.addEventListener("keydown", (event) => {
  const inDetails = byId("details").contains(event.target);
  const steps = inDetails ? { ArrowLeft: -1, ArrowRight: 1 } : { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
  const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  if (!steps[event.key] || modified || event.target.matches("input, select, textarea")) return;
  event.preventDefault();
  panelHandlers.step(steps[event.key]);
});
