// Where a step's time went: its failed attempts, its stream and its spans.

const BARS_AT_ONCE = 100;

/** `attributesOf` makes the rows for a span's attributes. */
function waterfall(entry, attributesOf) {
  const { spans = [], retries = [], stream } = entry;
  const bars = [
    ...(retries.length > 0 ? attemptBars(entry) : []),
    ...(stream?.first_item != null ? streamBars(stream) : []),
    ...inTreeOrder(spans),
  ];
  const total = bars.reduce((most, bar) => Math.max(most, bar.end ?? 0), entry.row.seconds ?? 1e-9);
  const from = async (start) => {
    const stop = start + BARS_AT_ONCE;
    const rows = bars.slice(start, stop).map((bar, offset) => {
      return barRow(bar, total, `span/${start + offset}`, attributesOf);
    });
    const more = `${number(bars.length - stop)} more…`;
    return [await Promise.all(rows), stop < bars.length && moreButton(more, () => from(stop))];
  };
  return bars.length > 0 && (() => from(0));
}

function attemptBars({ retries, row: { seconds }, error }) {
  const starts = [0, ...retries.map(({ at, delay }) => Math.min(at + delay, seconds ?? at))];
  return [...retries, { at: seconds, error }].map(({ at, error }, index) => {
    return { name: `attempt ${index + 1}`, start: starts[index], end: at, error };
  });
}

function streamBars({ start, first_item: first, end = null, items }) {
  return [
    { name: "until the first item", start, end: first, kind: "idle" },
    { name: `${counted(items, "item")} streamed`, start: first, end, kind: "streaming" },
  ];
}

/** Each span under its parent, though concurrent ones may have started in another order. */
function inTreeOrder(spans) {
  const known = new Set(spans.map((span) => span.id));
  const children = Map.groupBy(spans, (span) => (known.has(span.parent) ? span.parent : null));
  const under = (id, depth) =>
    (children.get(id) ?? []).flatMap((span) => [{ ...span, depth }, ...under(span.id, depth + 1)]);
  return under(null, 0);
}

function barRow(bar, total, place, attributesOf) {
  const { name, start, end, error, section, depth = 0, kind = "span" } = bar;
  const percent = (seconds) => `${(100 * seconds) / total}%`;
  const style = { left: percent(start), width: percent((end ?? total) - start) };
  const row = [
    html("span.name", { title: name, style: { paddingLeft: `${12 * depth}px` } }, name),
    html("span.track", {}, html(`i.${error ? "failed" : kind}`, { style })),
    html("span.time", {}, end === null ? "open" : duration(end - start)),
  ];
  if (!error && !section) return html("div.bar", {}, row);
  return foldable("details.bar", place, false, row, async () => [
    error && errorLine(error),
    section && (await attributesOf(section, place)),
  ]);
}
