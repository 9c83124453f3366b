// Making elements, and wording numbers. Text enters the page only here, and only as text nodes.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child !== null && child !== undefined && child !== false) element.append(child);
  }
  return element;
}

/** An element from a selector such as "div.row.failed". */
function html(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return fill(element, attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const byId = (id) => document.getElementById(id);

const PAGE_LENGTH = 50;

/** The first of `items`, and a button for more, so that a long list costs no more than a short. */
function paged(items, render, start = 0) {
  const end = Math.min(items.length, Math.max(PAGE_LENGTH, 2 * start));
  const rows = items.slice(start, end).map((item, offset) => render(item, start + offset));
  if (end === items.length) return rows;
  const onclick = ({ target }) => target.replaceWith(...paged(items, render, end));
  return [...rows, html("button.more", { onclick }, `${number(items.length - end)} more…`)];
}

function figures(pairs) {
  return pairs
    .filter(([, value]) => value)
    .map(([label, value]) => html("div", {}, html("dt", {}, label), html("dd", {}, value)));
}

const pill = (status) => html(`span.pill.${status}`, {}, status);

const number = new Intl.NumberFormat("en").format;

const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

const clipped = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

function duration(seconds) {
  if (seconds === null || seconds === undefined) return "";
  if (seconds < 0.001) return `${Math.round(seconds * 1e6)} µs`;
  if (seconds < 1) return `${(seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
  if (seconds < 60) return `${seconds.toFixed(2)} s`;
  return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
}

const clock = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "medium" });
const moment = (seconds) => clock.format(seconds * 1000);

/** How many of the sorted `items` are at or before `index`. */
function countUpTo(items, index, position = (item) => item) {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (position(items[middle]) <= index) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Entries for a Map that give `value` to each of the words in `keys`. */
const each = (keys, value) => keys.split(" ").map((key) => [key, value]);

/** The list under `key`, which is made if it is missing. */
function listAt(map, key) {
  if (!map.has(key)) map.set(key, []);
  return map.get(key);
}
