// The list of a comparison's cases: search, filter and printing. The two controls say what is shown.

import { byId, data } from "../shared/dom.js";
import { fold, hasWords, searchWords } from "../shared/search.js";
import { hasTag, offerTags } from "../shared/tags.js";
import { caseView, CHANGES, isKnown } from "./case.js";

const FIRST_CASES = 50;
const FILTERS = {
  "All cases": () => true,
  "Changed or known": (check) => check.news,
  "Known failures": isKnown,
};
for (const change of Object.keys(CHANGES)) {
  FILTERS[change[0].toUpperCase() + change.slice(1)] = (check) => check.change === change;
}
FILTERS.Unchanged = (check, position) => position === 0 && check.change === "unchanged";

const state = {
  showAll: false,
  printing: false,
  views: data.cases.map((testCase) => ({ open: Boolean(testCase.checks[0].news) })),
};

function textsIn(value) {
  if (typeof value === "string") return value;
  return value && typeof value === "object" ? Object.values(value).map(textsIn).join("\n") : "";
}

const searchTexts = [];
function searchText(index) {
  const testCase = data.cases[index];
  return (searchTexts[index] ??= fold(`case ${testCase.number}\n${textsIn(testCase)}`));
}

function matchingCases() {
  const words = searchWords(byId("search").value);
  const filter = FILTERS[byId("show").value];
  return [...data.cases.keys()].filter(
    (index) => data.cases[index].checks.some(filter) && hasTag(data.cases[index], byId("tag").value) && (!words.length || hasWords(searchText(index), words)),
  );
}

function render() {
  const matching = matchingCases();
  const shown = state.showAll || state.printing ? matching : matching.slice(0, FIRST_CASES);
  const list = document.createDocumentFragment();
  for (const index of shown) list.append(caseView(data.cases[index], state.views[index]));
  byId("cases").replaceChildren(list);

  const conditions = [`${matching.length} of ${data.cases.length}`];
  if (byId("show").selectedIndex) conditions.push(byId("show").value.toLowerCase());
  if (byId("tag").value) conditions.push(`tag ${byId("tag").selectedOptions[0].text}`);
  if (byId("search").value.trim()) conditions.push(`with “${byId("search").value.trim()}”`);
  byId("shown").textContent = conditions.join(", ");
  byId("none").hidden = matching.length > 0;
  byId("more").hidden = shown.length === matching.length;
  byId("more").textContent = `Show all ${matching.length}`;
}

function update(changes) {
  Object.assign(state, changes);
  render();
}

for (const [name, filter] of Object.entries(FILTERS)) {
  const total = data.cases.filter((testCase) => testCase.checks.some(filter)).length;
  if (total || name === "All cases") byId("show").add(new Option(`${name} (${total})`, name));
}
byId("search").addEventListener("input", () => update({ showAll: false }));
byId("show").addEventListener("change", () => update({ showAll: false }));
offerTags(byId("tag"), data.cases);
byId("tag").addEventListener("change", () => update({ showAll: false }));
byId("clear").addEventListener("click", () => {
  byId("search").value = "";
  byId("show").selectedIndex = 0;
  byId("tag").value = "";
  update({ showAll: false });
});
byId("more").addEventListener("click", () => {
  update({ showAll: true });
  byId("cases").children[FIRST_CASES].querySelector("summary").focus();
});
addEventListener("beforeprint", () => update({ printing: true }));
addEventListener("afterprint", () => update({ printing: false }));
render();
