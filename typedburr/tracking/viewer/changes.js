// What an entry did to the state, as a diff.

function changesOf(entry, states) {
  return paged(entry.changes, ([, key]) => {
    const [before, after] = [entry.index - 1, entry.index].map((at) => states.valueAt(key, at));
    const found = differences(key, before, after);
    const rows = paged(found, (difference) => differenceRows(difference, key, found.length < 3));
    const head = html("h4", {}, key, html("span", {}, verb(before, after, found)));
    return html("div.change", {}, head, rows);
  });
}

function verb(before, after, found) {
  if (after === undefined) return "deleted";
  if (before === undefined) return "new";
  if (found.length === 0) return "written, and the same as before";
  const grew = Array.isArray(before) && found.every((place) => place.before === undefined);
  return grew && after.length > before.length
    ? `${counted(found.length, "item")} added`
    : "changed";
}

function differenceRows({ path, before, after }, key, open) {
  const label = path.slice(key.length) || null;
  const bothText = typeof before === "string" && typeof after === "string";
  return [
    ["removed", before, after],
    ["added", after, before],
  ]
    .filter(([, value]) => value !== undefined)
    .map(([side, value, other]) => {
      const row =
        bothText && value.length <= LONG_TEXT
          ? html("div.line", {}, label && html("span.label", {}, label), editedText(value, other))
          : tree(label, value, `${side}/${path}`, { open: open && side === "added" });
      return html(`div.${side}`, {}, row);
    });
}

/** `text`, with the words marked that `other` does not share at its start or its end. */
function editedText(text, other) {
  const [words, others] = [text, other].map((it) => it.split(/(?<=\s)/));
  const [start, shared] = commonEnds(words, others, Object.is);
  const end = words.length - shared;
  const [head, middle, tail] = [[0, start], [start, end], [end]].map((at) =>
    words.slice(...at).join(""),
  );
  return html("span.string", {}, head, head || tail ? html("mark", {}, middle) : middle, tail);
}
