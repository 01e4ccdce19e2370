// One case of a comparison: what changed, and its attempts before and after. Its worst check comes first.

import { badge, button, data, element, paragraph, present, userText } from "../shared/dom.js";

export const CHANGES = {
  regressed: ["fail", "↓"],
  unknown: ["error", "?"],
  flaky: ["error", "~"],
  fixed: ["pass", "↑"],
  added: ["vacuous", "+"],
  removed: ["vacuous", "−"],
  unchanged: ["skipped", "="],
};
const SIDES = { before: "Before (baseline)", after: "After (candidate)" };

export const isKnown = (check) => check.known !== undefined;

function changeBadge(check) {
  const [look, symbol] = CHANGES[check.change];
  const mark = element("i", "", symbol);
  mark.setAttribute("aria-hidden", "true");
  const words = [check.change];
  if (check.change === "unchanged" && check.after.some((result) => result.verdict === "fail")) words.push("still fails");
  if (isKnown(check)) words.push("known failure");
  if (check.advisory) words.push("advisory");
  return element("span", `badge ${isKnown(check) || check.advisory ? "known" : look}`, mark, words.join(", "));
}

// The candidate's first attempt that went wrong, beside a baseline attempt that went another way.
function tellingAttempts(testCase) {
  const verdicts = (side) => testCase.checks[0][side].map((result) => result.verdict);
  const first = (side, isWanted) => {
    const recorded = [...testCase[side].keys()].filter((index) => !testCase[side][index].absent);
    return recorded.find((index) => isWanted(verdicts(side)[index])) ?? recorded[0] ?? 0;
  };
  const after = first("after", (verdict) => verdict === "fail" || verdict === "error");
  return { after, before: first("before", (verdict) => verdict !== verdicts("after")[after]) };
}

function facts(pairs) {
  const given = pairs.filter(([, text]) => text);
  const rows = given.map(([name, text]) => [userText("dt", "", name), userText("dd", "", text)]);
  return rows.length ? element("dl", "facts", rows) : null;
}

function changeView(check) {
  return element(
    "li",
    "",
    changeBadge(check),
    userText("b", "", check.title),
    userText("span", "", check.reason),
    isKnown(check) && element("p", "note", "Known failure: ", userText("span", "", check.known)),
    check.expectation && element("p", "note", check.expectation),
  );
}

function resultView(check, result) {
  return element(
    "div",
    "result",
    element("p", "", userText("b", "", check.title), " ", badge(result.verdict), " ", userText("span", "", result.reason)),
    facts([
      ["Expected", result.expected],
      ["Forbidden", result.forbidden],
      ["Excluded", result.excluded],
      ["Actual", result.actual],
      ["Error", result.error],
      ["Reasoning", result.reasoning],
    ]),
  );
}

function attemptView(testCase, side, index) {
  const attempt = testCase[side][index];
  const heading = [element("p", "small", data.runs[attempt.run]), attempt.fault && userText("p", "warning", attempt.fault)];
  if (attempt.absent) return heading;
  const results = (checks) => checks.map((check) => resultView(check, check[side][index]));
  const shown = testCase.checks.filter((check) => check.news || !testCase.checks[0].news);
  const others = testCase.checks.filter((check) => !shown.includes(check));
  return [
    heading,
    attempt.reply ? userText("p", "reply", attempt.reply) : element("p", "reply small", "No reply was recorded."),
    facts([
      ["Topic", attempt.topic],
      ["Actions", attempt.actions],
    ]),
    results(shown),
    others.length > 0 &&
      element("details", "other-checks", element("summary", "", `Unchanged checks (${others.length})`), results(others)),
  ];
}

// `chosen` holds the attempt on show for each side, and outlives this element.
function sideView(testCase, side, chosen) {
  const title = element("h3", "", SIDES[side]);
  if (!testCase[side].length) return element("div", `side ${side}`, title, paragraph("There is no run of this suite."));
  const attempt = element("div", "attempt");
  const choose = (index) => {
    chosen[side] = index;
    buttons.forEach((each, position) => each.setAttribute("aria-pressed", position === index));
    attempt.replaceChildren(...present(attemptView(testCase, side, index)));
  };
  const worst = testCase.checks[0];
  const buttons = worst[side].map((result, index) => button([`Run ${index + 1} `, badge(result.verdict)], () => choose(index)));
  const group = element("div", "attempts", buttons);
  group.setAttribute("role", "group");
  group.setAttribute("aria-label", `${SIDES[side]}: ${worst.title} in each run`);
  choose(chosen[side]);
  title.append(element("span", "small", " ", userText("span", "", worst.title), " in each run"));
  return element("div", `side ${side}`, title, group, attempt);
}

function caseBody(testCase, view) {
  view.chosen ??= tellingAttempts(testCase);
  const changes = testCase.checks.filter((check) => check.news);
  return element(
    "div",
    "case-body",
    facts([...(testCase.tags ? [["Tags", testCase.tags.join(", ")]] : []), ...testCase.inputs, ...(testCase.history ?? []).map(([role, message]) => [`Earlier, ${role}`, message])]),
    element("ul", "changes", changes.map(changeView)),
    testCase.variables && userText("p", "note small", testCase.variables),
    testCase.alike && element("p", "note small", "Another case shows the same inputs, so a reply here may be that case's."),
    element("div", "sides", Object.keys(SIDES).map((side) => sideView(testCase, side, view.chosen))),
  );
}

// The body is made when the case is first opened, so that a large suite stays quick.
export function caseView(testCase, view) {
  const summary = element(
    "summary",
    "",
    changeBadge(testCase.checks[0]),
    element("span", "small", userText("span", "", testCase.suite), ` case ${testCase.number} `),
    userText("span", "utterance", testCase.utterance ?? "(no utterance)"),
  );
  const details = element("details", "case", summary);
  const fill = () => {
    view.open = details.open;
    if (details.open && details.children.length === 1) details.append(caseBody(testCase, view));
  };
  details.open = view.open;
  details.addEventListener("toggle", fill);
  fill();
  return details;
}
