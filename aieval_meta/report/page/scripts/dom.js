// What every page shares. Users' text reaches a page only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const BADGES = JSON.parse(byId("badges").textContent);

// Children are elements, texts, numbers or lists of them. null, undefined, false and "" are left out.
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...present(children));
  return made;
}

// For users' text, which may read from right to left.
function userText(tag, className, ...children) {
  const made = element(tag, className, ...children);
  made.dir = "auto";
  return made;
}

function button(label, onClick, className) {
  const made = element("button", className, label);
  made.type = "button";
  made.addEventListener("click", onClick);
  return made;
}

const paragraph = (text) => (text ? userText("p", "", text) : null);

// Nothing, where there is no content.
function section(title, ...content) {
  return present(content).length ? element("section", "", element("h3", "", title), content) : null;
}

function badge(kind, figure) {
  const [symbol, word] = BADGES[kind];
  const mark = symbol && element("i", "", symbol);
  if (mark) mark.setAttribute("aria-hidden", "true");
  return element("span", `badge ${kind}`, mark, word, figure && [" ", element("b", "", figure)]);
}

// Search ignores letter case and accents. These letters have no accent that Unicode could take off.
const PLAIN_LETTERS = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ", "’": "'" };

function fold(text) {
  if (!/[^\0-\x7f]/.test(text)) return text.toLowerCase();
  const bare = text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]/g, "");
  return bare.replace(/[ßæœøłđıς’]/g, (letter) => PLAIN_LETTERS[letter]);
}

const searchWords = (typed) => fold(typed).split(/\s+/).filter(Boolean);
const hasWords = (foldedText, words) => words.every((word) => foldedText.includes(word));

// Paper has all that the header folds away.
addEventListener("beforeprint", () => document.querySelectorAll("header details").forEach((each) => (each.open = true)));

// The side panel

const panel = byId("panel");
let panelHandlers = {};

// `step` is called with -1 or 1 for the arrow keys and buttons, and `closed` once the panel has closed.
// `place` says how far those steps have come, as in "3 of 12".
function showPanel(title, content, { step, closed, place }) {
  panelHandlers = { step, closed };
  const details = byId("details");
  const hadFocus = details.contains(document.activeElement);
  byId("panel-title").replaceChildren(userText("span", "", title));
  byId("panel-place").textContent = place;
  details.replaceChildren(...present([content]));
  if (!panel.open) panel.showModal();
  if (hadFocus) details.focus();
  details.scrollTop = 0;
}

byId("panel-previous").addEventListener("click", () => panelHandlers.step(-1));
byId("panel-next").addEventListener("click", () => panelHandlers.step(1));
byId("panel-close").addEventListener("click", () => panel.close());
panel.addEventListener("close", () => panel.open || panelHandlers.closed());

// Only a single click that also began outside closes it: not a double click's second, nor a drag that selects text.
let pressedOutside = false;
panel.addEventListener("mousedown", (event) => {
  pressedOutside = event.target === panel && event.detail < 2;
  if (event.target === panel) event.preventDefault();
});
panel.addEventListener("click", (event) => pressedOutside && event.target === panel && panel.close());

// Up and down scroll the details while those have the focus, so that a keyboard can read a long case.
panel.addEventListener("keydown", (event) => {
  const inDetails = byId("details").contains(event.target);
  const steps = inDetails ? { ArrowLeft: -1, ArrowRight: 1 } : { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
  const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  if (!steps[event.key] || modified || event.target.matches("input, select, textarea")) return;
  event.preventDefault();
  panelHandlers.step(steps[event.key]);
});
