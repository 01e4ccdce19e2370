// The grid. It is one tab stop, and the arrow keys move within it.

import { byId, data, element, userText } from "../shared/dom.js";
import { showPanel } from "../shared/panel.js";
import { cases, wholeNumber } from "./cases.js";
import { addedColumn, cut } from "./columns.js";
import { allColumns, drawers, FIRST_ROWS, matchingCases, state, update } from "./state.js";
import { caseDetails } from "./case_panel.js";

const grid = byId("grid");
const MORE_ROWS = 500;

export function caseRow(item, columns, fit) {
  const row = element("tr", "", columns.map((column) => element("td", column.className, column.draw(item, fit))));
  row.dataset.case = item.position;
  return row;
}

function heading(column) {
  const sorter = element("button", "", userText("span", "", column.name));
  sorter.type = "button";
  sorter.tabIndex = -1;
  const drawn = element("th", column.className, sorter);
  drawn.scope = "col";
  if (state.sort?.id === column.id) drawn.setAttribute("aria-sort", state.sort.direction > 0 ? "ascending" : "descending");
  return drawn;
}

drawers.push(() => {
  const columns = allColumns();
  const rows = matchingCases().slice(0, state.rows).map((item) => caseRow(item, columns, cut));
  grid.replaceChildren(element("thead", "", element("tr", "", columns.map(heading))), element("tbody", "", rows));
  grid.querySelector("th button").tabIndex = 0;
  const rest = matchingCases().length - rows.length;
  byId("show-more").hidden = rest === 0;
  byId("show-more").textContent = `These are the first ${wholeNumber.format(rows.length)}. Show ${Math.min(rest, MORE_ROWS)} more`;
  byId("none").hidden = matchingCases().length > 0;
});

function focusCell(cell) {
  grid.querySelector('[tabindex="0"]').tabIndex = -1;
  const target = cell.querySelector("button") ?? cell;
  target.tabIndex = 0;
  target.focus();
}

// Row 0 is that of the headings. A row past those on show is drawn first.
export function focusAt(row, column) {
  const within = (index, last) => Math.min(Math.max(index, 0), last);
  const place = within(row, matchingCases().length);
  if (place > state.rows) update({ rows: place + FIRST_ROWS });
  const { cells } = grid.rows[place];
  focusCell(cells[within(column, cells.length - 1)]);
}

const focusCase = (item, column) => focusAt(matchingCases().indexOf(item) + 1, allColumns().indexOf(column));

function markRow(item) {
  grid.querySelector(".current")?.classList.remove("current");
  grid.querySelector(`[data-case="${item.position}"]`)?.classList.add("current");
}

// A column that was added in the panel may be out of sight, so closing goes to it.
function openCase(item, column, addedBefore = state.added) {
  const check = column.checkOf?.(item);
  const title = `${data.runs[item.run].name}, case ${item.number}${check ? `: ${check.kind.title}` : ""}`;
  const step = (by) => {
    const next = matchingCases()[matchingCases().indexOf(item) + by];
    if (next) openCase(next, column, addedBefore);
  };
  const closed = () => {
    const newest = state.added.findLast((added) => !addedBefore.includes(added));
    focusCase(item, newest ? addedColumn(newest) : column);
  };
  const place = `${wholeNumber.format(matchingCases().indexOf(item) + 1)} of ${wholeNumber.format(matchingCases().length)}`;
  markRow(item);
  showPanel(title, caseDetails(item, column), { step, closed, place });
}

function choose(cell) {
  const place = cell.cellIndex;
  const column = allColumns()[place];
  if (cell.tagName === "TD") {
    focusCell(cell);
    openCase(cases[cell.parentElement.dataset.case], column);
  } else {
    update({ sort: { id: column.id, direction: state.sort?.id === column.id ? -state.sort.direction : 1 } });
    focusAt(0, place);
  }
}

grid.addEventListener("click", (event) => {
  const cell = event.target.closest("td, th");
  if (cell) choose(cell);
});

const MOVES = {
  ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1],
  PageUp: [-10, 0], PageDown: [10, 0], Home: [0, -Infinity], End: [0, Infinity],
};

grid.addEventListener("keydown", (event) => {
  const cell = event.target.closest("td, th");
  if (cell?.tagName === "TD" && (event.key === "Enter" || event.key === " ")) {
    choose(cell);
  } else if (cell && event.key in MOVES && !event.altKey) {
    const [down, right] = MOVES[event.key];
    focusAt(cell.parentElement.rowIndex + down, cell.cellIndex + right);
  } else {
    return;
  }
  event.preventDefault();
});

byId("show-more").addEventListener("click", () => {
  const next = state.rows + 1;
  update({ rows: state.rows + MORE_ROWS });
  focusAt(next, 0);
});
