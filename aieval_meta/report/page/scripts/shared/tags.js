// The filter by tag. As in a selector, letter case does not count.

const same = (tag) => tag.toLowerCase();
export const hasTag = (item, tag) => !tag || (item.tags ?? []).some((each) => same(each) === tag);

// Without tags, the filter is hidden.
export function offerTags(select, items) {
  const tags = new Map(items.flatMap((item) => item.tags ?? []).map((tag) => [same(tag), tag]));
  const collator = new Intl.Collator(undefined, { numeric: true });
  select.replaceChildren(new Option("All", ""));
  for (const value of [...tags.keys()].sort(collator.compare)) select.append(new Option(tags.get(value), value));
  select.parentElement.hidden = tags.size === 0;
}
