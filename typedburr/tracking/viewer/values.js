// Values on the page: on one line if they are short, and otherwise as a tree that opens on demand.

const LINE_LENGTH = 64;
const LONG_TEXT = 2000;
const CONSTANTS = new Map([
  [true, "True"],
  [false, "False"],
  [null, "None"],
]);

/** The paths that the reader has opened or closed. They stay so from one step to the next. */
const unfolded = new Map();

const partsOf = (value) => (Array.isArray(value) ? value : value?.parts);

function brackets(value) {
  if (Array.isArray(value)) return "[]";
  if (value.type === "tuple") return "()";
  return value.type === "dict" ? "{}" : [`${value.type}(`, ")"];
}

/** A value much as Python spells it. It stops soon after `room` characters. */
function inline(value, room) {
  if (typeof value === "string") return JSON.stringify(value.slice(0, Math.max(room, 0) + 1));
  if (!(value instanceof Object)) return CONSTANTS.get(value) ?? String(value);
  if (value.text !== undefined) return value.text;
  const [open, close] = brackets(value);
  const lead = { keys: (key) => `${spellingOf(key)}: `, fields: (name) => `${name}=` }[
    value.naming
  ];
  let text = "";
  for (const [key, part] of partsOf(value).entries()) {
    if (open.length + text.length > room) break;
    text += (text && ", ") + (lead?.(key) ?? "");
    text += inline(part, room - open.length - text.length);
  }
  return open + text + close;
}

function leaf(value) {
  if (typeof value === "string") return html("span.string", {}, longText(value));
  const kind = value?.type === "placeholder" ? "placeholder" : "scalar";
  return html(partsOf(value) ? "span" : `span.${kind}`, {}, longText(inline(value, Infinity)));
}

function longText(text) {
  if (text.length <= LONG_TEXT) return text;
  const rest = text.slice(LONG_TEXT);
  const onclick = ({ target }) => target.replaceWith(rest);
  const more = html("button.more", { onclick }, `${counted(rest.length, "more character")}…`);
  return [text.slice(0, LONG_TEXT), more];
}

/** A disclosure whose content is made when it is first opened. */
function foldable(selector, path, startOpen, summary, content) {
  const details = html(selector);
  const setOpen = (open) => {
    details.open = open;
    if (open && details.childElementCount === 1) details.append(html("div", {}, content()));
  };
  const onclick = (event) => {
    event.preventDefault();
    unfolded.set(path, !details.open);
    setOpen(!details.open);
  };
  details.append(html("summary", { onclick }, summary));
  setOpen(unfolded.get(path) ?? startOpen);
  return details;
}

/** One labelled value. `note` goes at the end of its first line. */
function tree(label, value, path, { open = false, note = null } = {}) {
  const name = label !== null && html("span.label", {}, label);
  const parts = partsOf(value);
  const preview = parts && inline(value, LINE_LENGTH);
  if (!parts || preview.length <= LINE_LENGTH - 16) {
    return html("div.line", {}, name, leaf(value), note);
  }
  const size = counted(parts.size ?? parts.length, "item");
  const summary = [
    name,
    html("span.preview", {}, clipped(preview, 2 * LINE_LENGTH)),
    html("span.size", {}, value.naming === "fields" ? value.type : size),
    note,
  ];
  const branch = ([key, part], index) =>
    tree(labelOf(value.naming ? key : index), part, `${path}/${key}`);
  return foldable("details.tree", path, open, summary, () => paged([...parts.entries()], branch));
}
