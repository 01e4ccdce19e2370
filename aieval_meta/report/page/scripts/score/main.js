// Starts the results page, and draws its filters, recurring failures and list of added columns.

import { button, byId, data, element, present, userText } from "../shared/dom.js";
import { offerTags } from "../shared/tags.js";
import { cases, isFault, prepareSearch, tables, wholeNumber, WORST_FIRST } from "./cases.js";
import { columnFlag } from "./paths.js";
import { cut } from "./columns.js";
import {
  collator, columnById, drawers, MARKS, matchingCases, NO_FILTERS, rememberedState, removeColumn, state, update, userColumns, valueChoice,
} from "./state.js";
import { snippet } from "./snippets.js";
import { focusAt } from "./grid.js";
import "./export.js";

const filters = byId("filters");
const fields = [...filters.querySelectorAll("[name]")];
const groupButtons = [...document.querySelectorAll("[data-group]")];

// Each choice is [value, label]. A filter with nothing to choose is hidden.
function offer(name, choices, first = "All") {
  const select = filters.elements[name];
  select.replaceChildren(new Option(first, ""));
  for (const [value, label] of choices) select.append(new Option(label, value));
  select.parentElement.hidden = choices.length === 0;
}

function counted(names, test) {
  const counts = names.map((name) => [name, cases.filter((item) => test(item, name)).length]);
  return counts.filter(([, count]) => count).map(([name, count]) => [name, `${name} (${wholeNumber.format(count)})`]);
}

const distinct = (texts) => [...new Set(texts)].sort(collator.compare);
const hasFaults = (title) => tables.kinds.some((kind) => kind.column === title && isFault({ kind }));

offer("verdict", counted(WORST_FIRST, (item, verdict) => item.verdict === verdict));
offer("mark", counted(Object.keys(MARKS), (item, mark) => MARKS[mark](item)));
offer("scorer", data.titles.filter(hasFaults).map((title) => [title, title]));
offer("run", data.runs.length > 1 ? data.runs.map((run, place) => [place, `${run.name}: ${run.facts[0]}`]) : []);
offer("topic", distinct(cases.flatMap((item) => item.topics).filter(Boolean)).map((topic) => [topic, cut(topic)]));
offerTags(filters.elements.tag, cases);

function addedLine(added) {
  const remove = button("Remove", () => {
    removeColumn(added);
    byId("download").focus();
  });
  remove.setAttribute("aria-label", `Remove ${added.name}`);
  return element("li", "", userText("b", "", added.name), snippet(columnFlag(added), "the flag"), remove);
}

// These lists can be long, so they are drawn only when what they show has changed.
let drawnFor = {};

function drawColumnControls() {
  if (drawnFor.added !== state.added) {
    offer("column", userColumns().map((column) => [column.id, column.name]), "None");
    byId("added").replaceChildren(...state.added.map(addedLine));
  }
  if (drawnFor.column !== state.column) {
    const values = state.column ? distinct(cases.map(columnById(state.column).text)) : [];
    offer("value", values.map((text) => [valueChoice(text), cut(text) || "(empty)"]));
  }
  drawnFor = { added: state.added, column: state.column };
}

// It names the filters, because a printout does not show their fields.
function statusLine() {
  const chosen = fields.filter((field) => field.value).map((field) => {
    return `${field.parentElement.firstChild.textContent.trim()}: ${field.selectedOptions?.[0].text ?? field.value}`;
  });
  const total = `${wholeNumber.format(matchingCases().length)} of ${wholeNumber.format(cases.length)}`;
  return present([total, data.groups[state.group]?.title, chosen]).join(" · ");
}

function drawControls() {
  drawColumnControls();
  for (const field of fields) if (field.value !== state[field.name]) field.value = state[field.name];
  for (const each of groupButtons) each.setAttribute("aria-pressed", Number(each.dataset.group) === state.group);
  byId("shown").textContent = statusLine();
}

drawers.push(drawControls);

// A list tells of a choice with "change", and the text field of each letter with "input".
for (const field of fields) {
  field.addEventListener(field.tagName === "SELECT" ? "change" : "input", () => {
    update(field.name === "column" ? { column: field.value, value: "" } : { [field.name]: field.value });
  });
}
filters.addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", () => update(NO_FILTERS));

// Other filters are dropped, since they could hide the group's cases.
for (const each of groupButtons) {
  each.addEventListener("click", () => {
    const group = Number(each.dataset.group);
    if (group === state.group) return update({ group: null });
    update({ ...NO_FILTERS, group });
    focusAt(1, 0);
    byId("cases-title").scrollIntoView();
  });
}

byId("more-groups")?.addEventListener("click", (event) => {
  const firstHidden = groupButtons.find((each) => each.parentElement.hidden);
  for (const each of groupButtons) each.parentElement.hidden = false;
  event.target.remove();
  firstHidden.focus();
});

// After Back, a browser may fill the fields by itself.
addEventListener("pageshow", drawControls);

byId("plain").remove();
byId("live").hidden = false;
update(rememberedState());
setTimeout(prepareSearch);
