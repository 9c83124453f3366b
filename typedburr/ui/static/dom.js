// Making elements, and wording numbers. Text enters the page only here, and only as text nodes.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("on")) element[name] = value;
    else if (value !== null && value !== undefined) element.setAttribute(name, value);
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
  if (classes.length) element.classList.add(...classes);
  return fill(element, attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const byId = (id) => document.getElementById(id);

/** Gives `parent` new children, unless they are the same: a click or a selection may be under way. */
function refill(parent, ...children) {
  const fresh = fill(parent.cloneNode(false), {}, children);
  if (fresh.isEqualNode(parent)) return;
  const focused = parent.contains(document.activeElement) && document.activeElement;
  const nameOf = (element) => element.dataset.place ?? element.getAttribute("href");
  parent.replaceChildren(...fresh.childNodes);
  if (focused && focused !== parent) {
    const named = [...parent.querySelectorAll("[data-place], [href]")];
    (named.find((it) => nameOf(it) === nameOf(focused)) ?? parent).focus({ preventScroll: true });
  }
}

/** A Map that outlasts a reload, where the browser allows it. */
class Remembered extends Map {
  constructor(name) {
    super();
    this.name = `typedburr ${name}`;
    try {
      for (const pair of JSON.parse(sessionStorage[this.name] ?? "[]")) super.set(...pair);
    } catch {}
  }

  set(key, value) {
    super.set(key, value);
    try {
      sessionStorage[this.name] = JSON.stringify([...this].slice(-500));
    } catch {}
    return this;
  }
}

/** A disclosure whose content is made when it is first opened. It stays as the reader leaves it. */
async function foldable(selector, place, startOpen, summary, content) {
  const details = html(selector);
  let made = null;
  const setOpen = async (open) => {
    if (open) await (made ??= content().then((rows) => details.append(html("div", {}, rows))));
    details.open = open;
  };
  const onclick = (event) => {
    if (event.target.closest("a")) return;
    event.preventDefault();
    unfolded.set(place, !details.open);
    setOpen(!details.open);
  };
  details.append(html("summary", { onclick, "data-place": place }, summary));
  await setOpen(unfolded.get(place) ?? startOpen);
  return details;
}
const unfolded = new Remembered("unfolded");

/** A button that gives way to what `content` makes. */
function moreButton(label, content) {
  const button = html("button.more", { type: "button" }, label);
  button.onclick = async () => {
    button.onclick = null;
    const rows = html("div.continued", { tabindex: -1 }, await content());
    button.replaceWith(rows);
    rows.focus({ preventScroll: true });
  };
  return button;
}

function copyButton(text, label = "Copy") {
  const onclick = async ({ target }) => {
    try {
      await navigator.clipboard.writeText(text);
      target.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(target.previousSibling);
    }
  };
  return html("button.copy", { type: "button", onclick }, label);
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
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
  return `${number(Math.floor(seconds / 3600))} h ${Math.floor(seconds / 60) % 60} min`;
}

const clock = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "medium" });
const moment = (seconds) => clock.format(seconds * 1000);

/** With no sign, since the record does not say in which currency. */
function cost(amount) {
  const digits = amount < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 2 };
  return amount ? amount.toLocaleString("en", digits) : "";
}

const tokens = ({ input_tokens: given, output_tokens: made }) =>
  given + made > 0 ? `${number(given)} in · ${number(made)} out` : "";

const usageFigures = (usage) => [
  ["Tokens", tokens(usage)],
  ["Cost", cost(usage.cost)],
];

function runAddress(id, entry = null) {
  return `#/run/${id}${entry === null ? "" : `/entry/${entry}`}`;
}

const projectAddress = (project, filters = {}) =>
  `#/runs?${new URLSearchParams({ project, ...filters })}`;
