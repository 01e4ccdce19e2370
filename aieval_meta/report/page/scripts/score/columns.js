// The grid's columns. `text` is a cell's whole text, `draw` its content, and `order` what it sorts by before its text.

import { badge, BADGES, data, element, userText } from "../shared/dom.js";
import { fold } from "../shared/search.js";
import { cases, figure, tables, WORST_FIRST } from "./cases.js";
import { cellAt } from "./paths.js";

const MOST_LETTERS = 200;
export const cut = (text) => (text.length > MOST_LETTERS ? `${text.slice(0, MOST_LETTERS).replace(/[\ud800-\udbff]$/, "")}…` : text);

function textColumn(id, name, text) {
  const order = (item) => [Number(text(item)) || 0];
  return { id, name, text, order, className: "text", draw: (item, fit) => userText("p", "", fit(text(item))) };
}

export function checkBadge(check) {
  const drawn = [badge(check.kind.look, figure(check))];
  if (check.kind.disagrees) {
    const mark = element("span", "unlike", "≠");
    mark.setAttribute("role", "img");
    mark.setAttribute("aria-label", "unlike the platform");
    mark.title = `The platform said ${check.kind.platform}`;
    drawn.push(mark);
  }
  return drawn;
}

function checkColumn(title) {
  const checkOf = (item) => item.checks.find((check) => check.kind.column === title);
  const advisory = tables.kinds.some((kind) => kind.column === title && kind.advisory);
  return {
    id: `check ${title}`,
    name: advisory ? `${title} (advisory)` : title,
    checkOf,
    draw: (item) => checkOf(item) && checkBadge(checkOf(item)),
    text(item) {
      const check = checkOf(item);
      return check ? `${BADGES[check.kind.look][1]} ${figure(check)}`.trim() : "";
    },
    // A time sorts by its length alone, on both sides of a budget.
    order(item) {
      const check = checkOf(item);
      if (!check) return [];
      if (check.kind.scale === "ms" && check.score !== null) return [WORST_FIRST.length, check.score];
      return [WORST_FIRST.indexOf(check.kind.look), check.score ?? 0];
    },
  };
}

export const CASE_COLUMNS = [
  { id: "number", name: "#", className: "number", text: (item) => String(item.number), draw: (item) => item.number, order: (item) => [item.number] },
  { id: "verdict", name: "Verdict", text: (item) => BADGES[item.verdict][1], draw: (item) => badge(item.verdict), order: (item) => [WORST_FIRST.indexOf(item.verdict)] },
  {
    ...textColumn("utterance", "Utterance", (item) => item.label),
    className: "utterance",
    draw: (item, fit) => [userText("p", "", fit(item.label)), item.notes.map((note) => element("p", "small", fit(note)))],
  },
];
if (data.runs.length > 1) CASE_COLUMNS.push(textColumn("run", "Run", (item) => data.runs[item.run].name));
if (cases.some((item) => item.tags.length)) CASE_COLUMNS.push(textColumn("tags", "Tags", (item) => item.tags.join(", ")));

export const CHECK_COLUMNS = data.titles.map(checkColumn);
export const OWN_COLUMNS = data.ownColumns.map((name, index) => textColumn(`own ${name}`, name, (item) => item.own[index]));
const addedColumns = new WeakMap();

export function addedColumn(added) {
  if (!addedColumns.has(added)) {
    const cells = cases.map((item) => cellAt(item, added.steps));
    const folded = [];
    const column = textColumn(`added ${added.name}`, added.name, (item) => cells[item.position]);
    column.searchText = (item) => (folded[item.position] ??= fold(cells[item.position]));
    addedColumns.set(added, column);
  }
  return addedColumns.get(added);
}
