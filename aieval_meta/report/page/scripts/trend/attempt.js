// A case in one run, for the panel.

import { badge, byId, data, element, paragraph, section, userText } from "../shared/dom.js";

// By the letters of a case's strip.
export const OUTCOMES = {
  P: { kind: "pass", word: "passed" },
  F: { kind: "fail", word: "failed" },
  K: { kind: "known", word: "known failure" },
  E: { kind: "error", word: "errored" },
  S: { kind: "skipped", word: "skipped" },
  "-": { kind: "missing", word: "absent" },
  ".": { kind: "missing", word: "not selected" },
  "?": { kind: "missing", word: "the run did not finish" },
};

// Each run stays packed until one of its cells is opened.
async function unpackRun(place) {
  const bytes = Uint8Array.from(atob(byId(`run-${place}`).textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

export async function attemptContent(item, column) {
  const place = data.suites[item.suite].runs[column];
  const run = data.runs[place];
  let body = paragraph(item.strip[column] === "." ? "The case was not selected for this run." : "This run has no result for the case.");
  if (column in item.places) {
    try {
      body = attemptBody((await unpackRun(place))[item.places[column]], run);
    } catch (error) {
      body = paragraph(`The attempt could not be unpacked (${error.message}). Use a newer browser, or see ${run.source}.`);
    }
  }
  const known = item.knownIn[column];
  const content = element(
    "div",
    "",
    element("p", "", item.strip[column] !== "." && badge(OUTCOMES[item.strip[column]].kind), userText("bdi", "small", run.source)),
    run.unfinished.length > 0 && element("p", "warning", `This run did not finish. ${run.unfinished.join(" ")}`),
    section("Known failure", paragraph(known), known && item.strip[column] === "E" && paragraph("It does not excuse the error.")),
    section("Variables", item.variables.map(([name, value]) => element("p", "", `${name}: `, userText("bdi", "", value)))),
    section("Earlier messages", item.history.map(paragraph)),
    section("Utterance", paragraph(item.question)),
    body,
    section("Over all runs", item.story.map(paragraph)),
  );
  content.id = "attempt";
  return content;
}

function attemptBody(attempt, run) {
  const checks = attempt.checks.map((check) =>
    element(
      "li",
      "",
      element("p", "", badge(check.verdict), userText("bdi", "", check.line)),
      element("dl", "", check.details.map((detail) => [element("dt", "small", detail[0]), element("dd", "", keptText(detail, run))])),
    ),
  );
  return [
    section("Error", paragraph(attempt.fault)),
    section("Reply", keptText(attempt.reply, run) ?? element("p", "small", "None was recorded.")),
    section(`Checks (case ${attempt.number} in this run)`, checks.length > 0 && element("ul", "", checks)),
  ];
}

function keptText([, text, leftOut], run) {
  if (!leftOut) return paragraph(text);
  return [paragraph(`${text}…`), element("p", "small shortened", `Shortened by ${leftOut.toLocaleString("en")} characters. The whole text is in ${run.source}.`)];
}
