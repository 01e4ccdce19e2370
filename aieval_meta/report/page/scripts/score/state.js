// The one source of what the page shows. Only `update` changes it, and everything is drawn from it.

import { byId, data } from "../shared/dom.js";
import { searchWords } from "../shared/search.js";
import { hasTag } from "../shared/tags.js";
import { allChecks, attemptVerdicts, cases, isFault, searchText } from "./cases.js";
import { nameOf, pathOf } from "./paths.js";
import { addedColumn, CASE_COLUMNS, CHECK_COLUMNS, OWN_COLUMNS } from "./columns.js";

export const FIRST_ROWS = 100;
export const NO_FILTERS = { text: "", verdict: "", mark: "", scorer: "", run: "", topic: "", tag: "", column: "", value: "", group: null };
export const state = { ...NO_FILTERS, sort: null, added: [], rows: FIRST_ROWS };
export const drawers = [];

let matching = cases;
export const matchingCases = () => matching;

export const MARKS = {
  "known failure": (item) => item.known || item.checks.some((check) => check.kind.known),
  "must pass": (item) => item.mustPass,
  "advisory check not passed": (item) => allChecks(item).some((check) => check.kind.advisory && isFault(check)),
  flaky: (item) => item.flaky,
  repeated: (item) => item.attempts.length > 1,
  "attempts differ": (item) => new Set(attemptVerdicts(item)).size > 1,
  "a pass checks nothing": (item) => item.checks.some((check) => check.kind.look === "vacuous"),
  "unlike the platform": (item) => item.checks.some((check) => check.kind.disagrees),
};

// The prefix tells an empty cell from no choice.
export const valueChoice = (text) => `=${text}`;

const typedNumber = () => Number(state.text.match(/^\s*(?:case)?\s*#?\s*(\d+)\s*$/i)?.[1]); // other reports say "case 7"

// Many cases have a 3 in a score or a reply, and would bury case 3.
function typedCaseFirst(items) {
  const number = typedNumber();
  return [...items.filter((item) => item.number === number), ...items.filter((item) => item.number !== number)];
}

function filtered() {
  const words = searchWords(state.text);
  const number = typedNumber();
  const group = state.group !== null && new Set(data.groups[state.group].cases);
  const column = state.value && columnById(state.column);
  const added = state.added.map(addedColumn);
  const mentions = (item, word) => searchText(item).includes(word) || added.some((each) => each.searchText(item).includes(word));
  return cases.filter(
    (item) =>
      (!group || group.has(item.position)) &&
      (!state.verdict || item.verdict === state.verdict) &&
      (!state.mark || MARKS[state.mark](item)) &&
      (!state.scorer || allChecks(item).some((check) => check.kind.column === state.scorer && isFault(check))) &&
      (!state.run || item.run === Number(state.run)) &&
      (!state.topic || item.topics.includes(state.topic)) &&
      hasTag(item, state.tag) &&
      (!column || valueChoice(column.text(item)) === state.value) &&
      (item.number === number || words.every((word) => mentions(item, word))),
  );
}

export const collator = new Intl.Collator(undefined, { numeric: true });

// Empty cells stand last in both directions.
function sorted(items) {
  if (!state.sort) return items;
  const column = columnById(state.sort.id);
  const keys = items.map((item) => ({ item, text: column.text(item), order: column.order(item) }));
  const compare = (a, b) => a.order[0] - b.order[0] || a.order[1] - b.order[1] || (a.text === b.text ? 0 : collator.compare(a.text, b.text));
  keys.sort((a, b) => !a.text - !b.text || state.sort.direction * compare(a, b));
  return keys.map((key) => key.item);
}

// A page that was written anew may have other groups and columns than those remembered.
const pageStamp = ["data", "cases", "tables"].map((id) => byId(id).textContent.length).join();

function remember() {
  try {
    history.replaceState({ pageStamp, state }, "");
  } catch {
    // Some viewers of attachments forbid this. Back then starts afresh.
  }
}

// An open case has its own entry in the history. The one before it lacks a column that was added meanwhile.
addEventListener("popstate", remember);

export function update(changes) {
  const isFilter = Object.keys(changes).some((name) => name in NO_FILTERS);
  Object.assign(state, isFilter ? { rows: FIRST_ROWS } : {}, changes);
  matching = typedCaseFirst(sorted(filtered()));
  for (const draw of drawers) draw();
  if (isFilter || "sort" in changes) byId("grid").parentElement.scrollTop = 0;
  remember();
}

export const rememberedState = () => (history.state?.pageStamp === pageStamp ? history.state.state : {});

// The columns on show, with those that the user added

export const userColumns = () => [...OWN_COLUMNS, ...state.added.map(addedColumn)];
export const allColumns = () => [...CASE_COLUMNS, ...CHECK_COLUMNS, ...userColumns()];
export const columnById = (id) => allColumns().find((column) => column.id === id);
export const addedAt = (steps) => state.added.find((added) => pathOf(added.steps) === pathOf(steps));

export function addColumn(steps) {
  const taken = new Set(allColumns().map((column) => column.name));
  let name = nameOf(steps);
  for (let number = 2; taken.has(name); number += 1) name = `${nameOf(steps)} ${number}`;
  update({ added: [...state.added, { name, steps }] });
}

export function removeColumn(added) {
  const { id } = addedColumn(added);
  const changes = { added: state.added.filter((each) => each !== added) };
  if (state.column === id) Object.assign(changes, { column: "", value: "" });
  if (state.sort?.id === id) changes.sort = null;
  update(changes);
}
