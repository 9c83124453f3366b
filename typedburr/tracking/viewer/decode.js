// From values as they are stored to values as they are shown. No class of the user's is needed.
//
// JSON's scalars and arrays stay. Anything else becomes {type, text}, or {type, parts, naming},
// where `parts` is a Map whose entries are named by "keys", by "fields" or not at all.

const KIND = "__kind__";
const NOT_TEXT = "\ud800";

const isRecord = (data) => data instanceof Object && !Array.isArray(data) && !(KIND in data);

/** What a dict's key or a set's member is found by, and how that is spelt. */
const keyOf = (value) => (typeof value === "string" ? value : NOT_TEXT + inline(value, Infinity));
const labelOf = (key) => String(key).replace(NOT_TEXT, "");
const spellingOf = (key) => (key.startsWith(NOT_TEXT) ? labelOf(key) : JSON.stringify(key));

function decode(data, shared = []) {
  const inner = (part) => decode(part, shared);
  if (Array.isArray(data)) return data.map(inner);
  if (!(data instanceof Object)) return data;
  if (isRecord(data)) return mapping("dict", Object.entries(data).flat().map(inner));
  const { [KIND]: kind, value } = data;
  if (kind === "part") return shared[value];
  if (kind === "shared") {
    for (const part of value) shared.push(inner(part));
    return shared.at(-1);
  }
  const show = BUILT_IN.get(kind) ?? instance;
  return show(kind.replace(/^[^:[]*:(\w+\.)*/, ""), value, inner);
}

function mapping(type, flat) {
  const parts = new Map();
  for (let i = 0; i < flat.length; i += 2) parts.set(keyOf(flat[i]), flat[i + 1]);
  return { type, naming: "keys", parts };
}

const sequence = (type, items) => ({ type, parts: new Map(items.entries()) });

function instance(type, content, inner) {
  // A model is its fields, the names of those that were set, private attributes and extra fields.
  const isModel = Array.isArray(content) && content.length === 4 && Array.isArray(content[1]);
  const fields = isModel && isRecord(content[0]) ? { ...content[0], ...content[3] } : content;
  if (isRecord(fields)) return { ...inner(fields), type, naming: "fields" };
  if (Array.isArray(content)) return sequence(type, content.map(inner));
  return { type, text: `${type}(${inline(inner(content), Infinity)})` };
}

const spelt = (spell) => (type, content) => ({ type, text: spell(content, type) });
const members = (type, items) => ({ type, parts: new Map(items.map((it) => [keyOf(it), it])) });

const BUILT_IN = new Map([
  ...each("dict OrderedDict Counter", (type, flat, inner) => mapping(type, flat.map(inner))),
  ...each("set frozenset", (type, items, inner) => members(type, items.map(inner))),
  ["tuple", (type, items, inner) => sequence(type, items.map(inner))],
  ["defaultdict", (type, data, inner) => mapping(type, data.slice(1).map(inner))],
  ["deque", (type, data, inner) => sequence(type, data.slice(1).map(inner))],
  ["field", (type, [, data], inner) => inner(data)],
  ["int", spelt((hex) => hex.replace(/0x\w+/, (digits) => BigInt(digits)))],
  ...each("float complex", spelt(String)),
  ...each(
    "datetime time",
    spelt(([text], type) => `${type}(${text})`),
  ),
  ["timedelta", spelt(([days, s, micro]) => `timedelta(${86400 * days + s + micro / 1e6} s)`)],
  ...each(
    "bytes bytearray",
    spelt((base64, type) => `${type}(${JSON.stringify(atob(base64))})`),
  ),
  ["placeholder", spelt((name) => `<${name}>`)],
]);
