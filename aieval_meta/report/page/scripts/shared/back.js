// Makes Back close the open panel, which fills a phone's screen like a page of its own.

import { byId } from "./dom.js";

const panel = byId("panel");
let hasEntry = false;
let isGoingBack = false;

export function addHistoryEntry() {
  if (hasEntry || isGoingBack) return;
  try {
    history.scrollRestoration = "manual"; // closing goes to the case that was shown last
    history.pushState(history.state, "");
    hasEntry = true;
  } catch {
    // Some viewers of attachments forbid this.
  }
}

// Closed in another way, the panel takes its entry along, so that the next Back leaves the page.
panel.addEventListener("close", () => {
  if (panel.open || !hasEntry) return;
  hasEntry = false;
  isGoingBack = true;
  history.back();
});

addEventListener("popstate", () => {
  const wasReopened = isGoingBack && panel.open;
  hasEntry = false;
  isGoingBack = false;
  if (wasReopened) return addHistoryEntry();
  panel.close();
  setTimeout(() => {
    if (!hasEntry) history.scrollRestoration = "auto";
  });
});
