// A case's JSON as a tree, in which each field can become a column of the grid.

import { button, element, userText } from "../shared/dom.js";
import { panel } from "../shared/panel.js";
import { asText, entriesOf, valueAt, valuesOf } from "./cases.js";
import { columnFlag, nameOf, stepsTo } from "./paths.js";
import { addColumn, addedAt, drawers, removeColumn } from "./state.js";
import { snippet } from "./snippets.js";

const columnToggles = new WeakMap();

function drawToggle(toggle) {
  const steps = columnToggles.get(toggle);
  const added = addedAt(steps);
  toggle.textContent = added ? "− Column" : "+ Column";
  toggle.setAttribute("aria-label", `${toggle.textContent} ${nameOf(steps)}`);
  const field = toggle.parentElement;
  if (field.nextElementSibling?.matches(".snippet")) field.nextElementSibling.remove();
  if (added) field.after(snippet(columnFlag(added), "the flag"));
}

function jsonField(root, keys, value) {
  const steps = stepsTo(root, keys);
  const toggle = button("", () => (addedAt(steps) ? removeColumn(addedAt(steps)) : addColumn(steps)));
  columnToggles.set(toggle, steps);
  const hasFields = valuesOf(value).length > 0;
  const field = element("div", "field", userText("b", "", String(keys.at(-1)) || '""'), userText("span", "", !hasFields && asText(value)), toggle);
  const drawn = element("li", "", field, hasFields && jsonTree(root, keys));
  drawToggle(toggle);
  return drawn;
}

// The fields of the value that `keys` lead to. `only` leaves out the others.
export function jsonTree(root, keys, only) {
  const entries = entriesOf(valueAt(root, ...keys)).filter(([key]) => !only || only.includes(key));
  return element("ul", "json", entries.map(([key, value]) => jsonField(root, [...keys, key], value)));
}

drawers.push(() => panel.querySelectorAll(".field button").forEach(drawToggle));
