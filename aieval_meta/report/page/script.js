"use strict";
// Text from a run reaches the page only as text nodes, never as markup.

const data = JSON.parse(document.getElementById("data").textContent);
const grid = document.getElementById("grid");
const filters = document.getElementById("filters");
const panel = document.getElementById("panel");
const rows = [...grid.tBodies[0].rows];
const groupButtons = [...document.querySelectorAll("[data-group]")];
const caseOf = (row) => data.cases[row.dataset.case];

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

// Filtering

let chosenGroup = null;
// Laying out a thousand rows takes most of a second, so the rest wait until they are asked for.
let mostShown = 200;
const showAll = document.getElementById("show-all");
const shownRows = () => [...grid.tBodies[0].rows].filter((row) => !row.hidden);

function searchText(row) {
  const item = caseOf(row);
  const checks = item.checks.filter(Boolean).flatMap((check) => [check.expected, check.actual, check.reasoning, check.error]);
  const own = [...row.querySelectorAll(".text")].map((cell) => cell.textContent);
  return (item.searchText ??= [item.suite, item.reason, ...item.notes, ...item.turns.map(([, text]) => text), ...checks, ...own].join("\n").toLowerCase());
}

function hasVerdict(item, wanted) {
  const isMark = wanted === "vacuous" || wanted === "disagrees";
  return isMark ? item.checks.some((check) => check?.[wanted]) : item.verdict === wanted;
}

function applyFilters() {
  const { text, verdict, suite, topic } = Object.fromEntries(new FormData(filters));
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const group = chosenGroup && new Set(data.groups[chosenGroup.dataset.group]);
  let matching = 0;
  for (const row of [...grid.tBodies[0].rows]) {
    const item = caseOf(row);
    const matches =
      (!group || group.has(Number(row.dataset.case))) &&
      (!verdict || hasVerdict(item, verdict)) &&
      (!suite || item.suite === suite) &&
      (!topic || item.topics.includes(topic)) &&
      words.every((word) => searchText(row).includes(word));
    if (matches) matching += 1;
    row.hidden = !matches || matching > mostShown;
  }
  showAll.hidden = matching <= mostShown;
  showAll.textContent = `These are the first ${mostShown}. Show all ${matching}`;
  for (const button of groupButtons) button.setAttribute("aria-pressed", button === chosenGroup);
  const within = chosenGroup ? `: ${chosenGroup.querySelector("b").textContent}` : "";
  document.getElementById("shown").textContent = `${matching} of ${rows.length}${within}`;
  document.getElementById("none").hidden = matching > 0;
  if (tabStop.closest("tr").hidden) setTabStop(grid.querySelector("th button"));
}

showAll.addEventListener("click", () => {
  const next = mostShown;
  mostShown = Infinity;
  applyFilters();
  focusCell(shownRows()[next].cells[0]);
});
filters.addEventListener("input", applyFilters);
filters.addEventListener("submit", (event) => event.preventDefault());
filters.addEventListener("reset", () => {
  chosenGroup = null;
  setTimeout(applyFilters); // the fields are cleared only after this event
});
for (const button of groupButtons) {
  button.addEventListener("click", () => {
    chosenGroup = chosenGroup === button ? null : button;
    applyFilters();
    filters.scrollIntoView({ block: "nearest" });
  });
}
document.getElementById("more-groups")?.addEventListener("click", (event) => {
  const firstHidden = groupButtons.find((button) => button.parentElement.hidden);
  for (const button of groupButtons) button.parentElement.hidden = false;
  event.target.remove();
  firstHidden.focus();
});

// Sorting

const WORST_FIRST = ["fail", "error", "known", "skipped", "vacuous", "pass", "measured"];
const collator = new Intl.Collator(undefined, { numeric: true });

function sortKey(row, column) {
  const cell = row.cells[column];
  const check = caseOf(row).checks[cell.dataset.check];
  const text = cell.textContent;
  const number = check?.score ?? (Number(text) || 0);
  return { row, empty: !text, rank: WORST_FIRST.indexOf(cell.dataset.verdict), number, text };
}

function sortBy(heading) {
  const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const each of heading.parentElement.cells) each.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  const keys = rows.map((row) => sortKey(row, heading.cellIndex));
  keys.sort((a, b) => a.empty - b.empty || direction * (a.rank - b.rank || a.number - b.number || collator.compare(a.text, b.text)));
  const body = document.createElement("tbody");
  grid.tBodies[0].remove();
  for (const key of keys) body.append(key.row);
  grid.append(body);
  applyFilters();
}

// The panel

function section(title, ...content) {
  return content.some(Boolean) ? element("section", "", element("h3", "", title), ...content) : null;
}

const paragraph = (text) => (text ? element("p", "", text) : null);
const badgeIn = (cell) => cell.querySelector(".badge").cloneNode(true);

function conversation(item) {
  const turns = item.turns.filter(([, text]) => text);
  const drawn = turns.map(([role, text]) => element("p", role === "user" ? "turn user" : "turn", element("b", "", role), text));
  return section("Conversation", ...drawn);
}

function expectedBesideActual(check) {
  if (!check.expected && !check.actual) return null;
  const side = (name) => {
    const names = check.actions?.[name];
    if (!names?.length) return paragraph(names ? "No action" : check[name] || "(none)");
    const isMissing = (action) => name === "expected" && check.actions.missing.includes(action);
    const items = names.map((action) => (isMissing(action) ? element("li", "missing", `✕ ${action} (did not run)`) : element("li", "", action)));
    return element("ul", "", ...items);
  };
  return element("div", "pair", section("Expected", side("expected")), section("Actual", side("actual")));
}

function scoreFacts(check, manual) {
  const facts = [
    check.score !== undefined && `Score: ${check.score}`,
    (check.scale || manual) && `Scale: ${check.scale ?? manual.scale}`,
    check.threshold !== undefined ? `Threshold: ${check.threshold}` : manual && `Passes: ${manual.passes}`,
    check.platform && `The platform said: ${check.platform}${check.disagrees ? ", which differs" : ""}`,
    check.judge && `Judged by ${check.judge}, not by Salesforce`,
    check.advisory && "Advisory: it does not count for the gate",
    check.known && `Listed as a known failure: ${check.known}`,
    check.location && `Defined at ${check.location}`,
  ];
  return paragraph(facts.filter(Boolean).join("\n"));
}

function checkDetails(item, check, cell) {
  const manual = data.scorers[check.scorer];
  return [
    element("p", "", badgeIn(cell), check.reason),
    section("The platform's error", paragraph(check.error)),
    conversation(item),
    expectedBesideActual(check),
    section("Reasoning", paragraph(check.reasoning)),
    section("Scale and threshold", scoreFacts(check, manual)),
    section("What the score means", paragraph(manual?.meaning)),
    check.verdict === "fail" && section("What to try next", paragraph(manual?.advice)),
  ];
}

function caseDetails(item, row) {
  const checks = [...row.querySelectorAll("[data-check]")].map((cell) => {
    const check = item.checks[cell.dataset.check];
    return element("li", "", badgeIn(cell), element("b", "", `${check.title}: `), check.reason);
  });
  return [
    element("p", "", badgeIn(row.cells[1]), item.reason),
    ...item.notes.map(paragraph),
    conversation(item),
    section("Checks", checks.length && element("ul", "checks", ...checks)),
    section("Defined at", paragraph(item.location)),
  ];
}

function openPanel(cell) {
  const item = caseOf(cell.parentElement);
  const check = item.checks[cell.dataset.check];
  const parts = check ? checkDetails(item, check, cell) : caseDetails(item, cell.parentElement);
  const raw = element("details", "", element("summary", "", "Raw JSON"), element("pre", "", JSON.stringify(item.raw, null, 2)));
  document.getElementById("panel-title").textContent = `${item.suite}, case ${item.number}${check ? `: ${check.title}` : ""}`;
  document.getElementById("details").replaceChildren(...parts.filter(Boolean), raw);
  panel.showModal();
  panel.scrollTop = 0;
}

panel.addEventListener("click", (event) => event.target === panel && panel.close());

// The keyboard: the grid is one tab stop, and the arrow keys move within it.

let tabStop = grid.querySelector("th button");
tabStop.tabIndex = 0;

function setTabStop(target) {
  tabStop.tabIndex = -1;
  tabStop = target;
  tabStop.tabIndex = 0;
}

function focusCell(cell) {
  setTabStop(cell.querySelector("button") ?? cell);
  tabStop.focus();
}

grid.addEventListener("click", (event) => {
  const cell = event.target.closest("td, th");
  if (!cell) return;
  focusCell(cell);
  if (cell.tagName === "TH") sortBy(cell);
  else openPanel(cell);
});

const MOVES = {
  ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1],
  PageUp: [-10, 0], PageDown: [10, 0], Home: [0, -Infinity], End: [0, Infinity],
};

grid.addEventListener("keydown", (event) => {
  const cell = event.target.closest("td, th");
  if (cell?.tagName === "TD" && (event.key === "Enter" || event.key === " ")) {
    openPanel(cell);
  } else if (cell && event.key in MOVES && !event.altKey) {
    const within = (list, index) => list[Math.min(Math.max(index, 0), list.length - 1)];
    const [down, right] = MOVES[event.key];
    const visible = [grid.rows[0], ...shownRows()];
    const row = within(visible, visible.indexOf(cell.parentElement) + down);
    focusCell(within(row.cells, cell.cellIndex + right));
  } else {
    return;
  }
  event.preventDefault();
});

applyFilters();
grid.classList.remove("loading");
