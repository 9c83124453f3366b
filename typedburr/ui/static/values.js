// Values on the page: on one line if they are short, and otherwise as a tree that opens on demand.
// Python has spelt them. `at` is a value's address, and `place` names it from one step to the next.

const ROWS = { first: 3, last: 20, more: 50 };
const TEXT_CHUNKS = 8;
const reaches = new Remembered("reaches");

class Values {
  /** `ask` puts a question about the run. */
  constructor(ask) {
    this.parts = (at, start, stop) => ask("parts", { at, start, stop });
  }

  /** One labelled value. `note` goes at the end of its first line. */
  async tree(node, at, place, { label = node.label, open = false, note = null } = {}) {
    const name = label != null && html("span.label", {}, label);
    if (!node.size || node.kind === "string") {
      return html("div.line", {}, name, await this.leaf(node, at), note);
    }
    const summary = [
      name,
      html("span.preview", {}, node.text),
      html("span.size", {}, node.type ?? counted(node.size, "item")),
      note,
    ];
    const content = () =>
      node.kind === "sequence" ? this.ends(node, at, place) : this.entries(node.size, at, place);
    return foldable("details.tree", place, open, summary, content);
  }

  async leaf(node, at) {
    if (!node.size) return html(`span.${node.kind}`, {}, node.text);
    const start = (await this.parts(at, 0, TEXT_CHUNKS)).join("");
    const rest = async () => (await this.parts(at, TEXT_CHUNKS, node.size)).join("");
    const label = `… ${counted(node.length - [...start].length, "more character")}`;
    return html("span.string", {}, start, node.size > TEXT_CHUNKS && moreButton(label, rest));
  }

  /** The rows of a mapping or an object, a page at a time. */
  async entries(size, at, place, start = 0, options = () => ({})) {
    const stop = Math.min(size, Math.max(ROWS.more, 2 * start));
    const rows = (await this.parts(at, start, stop)).map((row, offset) =>
      this.tree(row, [...at, start + offset], `${place}/${row.label}`, options(row)),
    );
    const rest = () => this.entries(size, at, place, stop, options);
    return [await Promise.all(rows), stop < size && moreButton(`${number(size - stop)} more…`, rest)];
  }

  /** A list's first and last items, with the newest open. The gap stays as the reader leaves it. */
  async ends({ size }, at, place) {
    const list = html("div.items");
    const items = async (start, stop) => {
      const rows = start < stop ? await this.parts(at, start, stop) : [];
      const item = (row, index, isLast = index === size - 1) =>
        this.tree(row, [...at, index], `${place}/${isLast ? "last" : index}`, {
          label: `[${index}]`,
          open: isLast,
        });
      return Promise.all(rows.map((row, offset) => item(row, start + offset)));
    };
    const draw = async () => {
      const [first, last] = reaches.get(place) ?? [ROWS.first, ROWS.last];
      const gap = size - first - last;
      if (gap <= ROWS.first) return refill(list, await items(0, size));
      const button = (label, reach) => {
        const onclick = () => reaches.set(place, reach) && draw();
        return html("button.more", { onclick, "data-place": `${place} ${label}` }, label);
      };
      const between = html(
        "div.gap",
        {},
        `${counted(gap, "item")} between`,
        button("later", [first + Math.max(first, ROWS.more), last]),
        button("earlier", [first, last + Math.max(last, ROWS.more)]),
      );
      const [head, tail] = await Promise.all([items(0, first), items(size - last, size)]);
      refill(list, head, between, tail);
    };
    await draw();
    return list;
  }

  /** What an entry did to one key. */
  async change({ key, verb, differences }) {
    const side = async (name, { path, [name]: node }) => {
      const open = name === "after" && differences.length < 3;
      const options = { label: path || null, open };
      const tree = await this.tree(node, node.at, `${name}/${key}/${differences.length}`, options);
      return html(name === "after" ? "div.added" : "div.removed", {}, tree);
    };
    const rows = differences.flatMap((difference) => {
      if (difference.words) return editedText(difference);
      if (difference.skipped) return html("div.gap", {}, difference.skipped);
      return ["before", "after"].filter((it) => difference[it]).map((it) => side(it, difference));
    });
    const head = html("h4", {}, key, html("span", {}, verb));
    return html("div.change", {}, head, await Promise.all(rows));
  }
}

function editedText({ path, words }) {
  const tags = { same: "span", added: "ins", removed: "del", skipped: "span.skipped" };
  const text = html(
    "span.string",
    {},
    words.map(([kind, part]) => html(tags[kind], {}, part)),
  );
  return html("div.edited", {}, html("div.line", {}, path && html("span.label", {}, path), text));
}
