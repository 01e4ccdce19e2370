// From a field of one case to the same field in every case, and to the JSONPath that --column takes for it.
// A step is { key }, { any: true }, or { by, name }: the items whose field at the keys `by` is the text `name`.

import { asText, isList, isText, tables, textAt, valueAt, valuesOf } from "./cases.js";

const NAME_FIELDS = [["function", "name"], ["name"]];

// Actions and checks stand at other positions in other cases, so an item with a name goes by that name.
export function stepsTo(root, keys) {
  const steps = [];
  let value = root;
  for (const key of keys) {
    const inList = isList(value);
    value = valueAt(value, key);
    const by = inList && NAME_FIELDS.find((field) => isText(valueAt(value, ...field)));
    const groupsActions = inList && isList(value) && keys[1] === "invokedActions" && steps.slice(2).every((step) => step.any);
    if (by) steps.push({ by, name: textAt(valueAt(value, ...by)) });
    else steps.push(groupsActions ? { any: true } : { key });
  }
  return steps;
}

function follow(value, step) {
  if (step.any) return valuesOf(value);
  if (step.by) return valuesOf(value).filter((each) => tables.texts[valueAt(each, ...step.by)] === step.name);
  const found = valueAt(value, step.key);
  return found === undefined ? [] : [found];
}

export function cellAt(item, steps) {
  let values = [item.json];
  for (const step of steps) values = values.flatMap((value) => follow(value, step));
  return values.map(asText).join(", ");
}

// Whatever a shell could act on becomes an escape, which JSONPath reads back.
function pathString(text) {
  const escape = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `'${text.replace(/[^\w .:-]/g, escape)}'`;
}

export function pathOf(steps) {
  const parts = steps.map((step) => {
    if (step.any) return "[*]";
    if (step.by) return `[?@.${step.by.join(".")}==${pathString(step.name)}]`;
    if (typeof step.key === "number") return `[${step.key}]`;
    return /^[A-Za-z]\w*$/.test(step.key) ? `.${step.key}` : `[${pathString(step.key)}]`;
  });
  // Bash would take $[ for arithmetic, and JSONPath allows a space there.
  return `$${parts[0].startsWith("[") ? " " : ""}${parts.join("")}`;
}

export function nameOf(steps) {
  const last = steps.findLastIndex((step) => typeof step.key === "string");
  const owner = steps.findLast((step) => step.by)?.name;
  const indexes = steps.slice(last).filter((step) => typeof step.key === "number").map((step) => step.key + 1);
  const words = [owner, steps[last].key, ...indexes].join(" ");
  return words.replace(/[^\p{L}\p{M}\p{N}_.]+/gu, " ").trim() || "Column";
}

export const columnFlag = ({ name, steps }) => `--column "${name}=${pathOf(steps)}"`;
