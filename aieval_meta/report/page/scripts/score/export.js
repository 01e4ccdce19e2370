// Download and print. Both take every row of the current filter, with whole texts.

import { byId, element, present, userText } from "../shared/dom.js";
import { isFault } from "./cases.js";
import { CASE_COLUMNS, CHECK_COLUMNS } from "./columns.js";
import { allColumns, columnById, matchingCases, userColumns } from "./state.js";
import { caseRow } from "./grid.js";

// An apostrophe keeps a spreadsheet from running the text as a formula.
function csvCell(text) {
  const isFormula = /^[\s']*[=+\-@＝＋－＠]|^[\t\r]/.test(text) && !/^-\d+(\.\d+)?$/.test(text);
  return `"${isFormula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

function download() {
  const columns = allColumns();
  if (matchingCases().some((item) => item.notes.length)) columns.push({ name: "Notes on the case", text: (item) => item.notes.join("\n") });
  const rows = [columns.map((column) => column.name), ...matchingCases().map((item) => columns.map((column) => column.text(item)))];
  const lines = rows.map((cells) => `${cells.map(csvCell).join(",")}\r\n`);
  const link = element("a");
  // The byte order mark tells Excel that this is UTF-8.
  link.href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  link.download = "cases.csv";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

byId("download").addEventListener("click", download);

// Columns that do not fit across a sheet go to a further table, which names the cases again.
// Widths are in letters, and those of the number, the verdict and the utterance are not counted.
const SHEET_WIDTH = 96;
const WIDEST_HEADING = 14;
const WIDEST_TEXT = 24;
const BADGE_FRAME = 2;

function printedWidth(column) {
  const longest = (texts) => texts.reduce((most, text) => Math.max(most, text.length), 0);
  const heading = Math.min(longest(column.name.split(" ")), WIDEST_HEADING);
  const cells = longest(matchingCases().map(column.text));
  const body = column.checkOf ? cells + BADGE_FRAME : Math.min(cells, WIDEST_TEXT);
  return Math.max(heading, body) + 1;
}

function columnsBySheet() {
  const onEverySheet = ["run", "tags"].map(columnById).filter(Boolean);
  const room = onEverySheet.reduce((left, column) => left - printedWidth(column), SHEET_WIDTH);
  const sheets = [[]];
  let used = 0;
  for (const column of [...CHECK_COLUMNS, ...userColumns()]) {
    const width = printedWidth(column);
    if (used + width > room) {
      sheets.push([]);
      used = 0;
    }
    sheets.at(-1).push(column);
    used += width;
  }
  return sheets.map((columns) => [...CASE_COLUMNS, ...columns]);
}

// Paper has no panel to open, so the reasons stand under the case's row.
function reasonsRow(item, columns) {
  const reasons = item.checks.filter(isFault).map((check) => {
    const error = check.reason.includes(check.error) ? "" : ` ${check.error}`;
    return `${check.kind.title}: ${check.reason}${error}`;
  });
  if (item.verdict === "error" || (!reasons.length && item.verdict !== "pass")) {
    if (![...reasons, ...item.notes].some((text) => text.includes(item.reason))) reasons.unshift(item.reason);
  }
  if (!reasons.length) return null;
  const cell = element("td", "", reasons.map((reason) => userText("p", "small", reason)));
  cell.colSpan = columns.length - 1;
  return element("tr", "reasons", element("td"), cell);
}

function printedTable(columns, place) {
  const body = element("tbody");
  for (const item of matchingCases()) {
    body.append(...present([caseRow(item, columns, (text) => text), place === 0 && reasonsRow(item, columns)]));
  }
  const headings = columns.map((column) => element("th", "", userText("p", "", column.name)));
  return element("table", "", element("thead", "", element("tr", "", headings)), body);
}

addEventListener("beforeprint", () => byId("printed").replaceChildren(...columnsBySheet().map(printedTable)));
addEventListener("afterprint", () => byId("printed").replaceChildren());
