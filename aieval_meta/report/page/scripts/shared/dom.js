// A page's data, and the functions that make its elements. Users' text reaches a page only as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);
export const data = JSON.parse(byId("data").textContent);
export const BADGES = JSON.parse(byId("badges").textContent);

// Children are elements, texts, numbers or lists of them. null, undefined, false and "" are left out.
export const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...present(children));
  return made;
}

// For users' text, which may read from right to left.
export function userText(tag, className, ...children) {
  const made = element(tag, className, ...children);
  made.dir = "auto";
  return made;
}

export function button(label, onClick, className) {
  const made = element("button", className, label);
  made.type = "button";
  made.addEventListener("click", onClick);
  return made;
}

export const paragraph = (text) => (text ? userText("p", "", text) : null);

// Nothing, where there is no content.
export function section(title, ...content) {
  return present(content).length ? element("section", "", element("h3", "", title), content) : null;
}

export function badge(kind, figure) {
  const [symbol, word] = BADGES[kind];
  const mark = symbol && element("i", "", symbol);
  if (mark) mark.setAttribute("aria-hidden", "true");
  return element("span", `badge ${kind}`, mark, word, figure && [" ", element("b", "", figure)]);
}

// Paper has all that the header folds away.
addEventListener("beforeprint", () => document.querySelectorAll("header details").forEach((each) => (each.open = true)));
