// Where a step's time went: its failed attempts, its stream and its spans.

function waterfall(entry) {
  const { spans, retries, stream } = entry;
  const bars = [
    ...(retries.length > 0 ? attemptBars(entry) : []),
    ...(stream?.first_item != null ? streamBars(stream) : []),
    ...inTreeOrder(spans),
  ];
  if (bars.length === 0) return null;
  const total = bars.reduce((most, bar) => Math.max(most, bar.end ?? 0), entry.duration ?? 1e-9);
  return paged(bars, (bar, index) => barRow(bar, total, `span/${index}`));
}

function attemptBars({ retries, duration, error }) {
  const starts = [0, ...retries.map(({ at, delay }) => Math.min(at + delay, duration))];
  return [...retries, { at: duration, error }].map(({ at, error }, index) => {
    return { name: `attempt ${index + 1}`, start: starts[index], end: at, error };
  });
}

function streamBars({ start, first_item: first, end, items }) {
  return [
    { name: "until the first item", start, end: first, kind: "waiting" },
    { name: `${counted(items, "item")} streamed`, start: first, end, kind: "streaming" },
  ];
}

/** Each span under its parent, though concurrent ones may have started in another order. */
function inTreeOrder(spans) {
  const children = new Map();
  const known = new Set(spans.map((span) => span.id));
  for (const span of spans)
    listAt(children, known.has(span.parent) ? span.parent : null).push(span);
  const under = (id, depth) =>
    listAt(children, id).flatMap((span) => [{ ...span, depth }, ...under(span.id, depth + 1)]);
  return under(null, 0);
}

function barRow(
  { name, start, end, error, attributes = {}, depth = 0, kind = "span" },
  total,
  path,
) {
  const percent = (seconds) => `${(100 * seconds) / total}%`;
  const style = { left: percent(start), width: percent((end ?? total) - start) };
  const row = [
    html("span.name", { title: name, style: { paddingLeft: `${12 * depth}px` } }, name),
    html("span.track", {}, html(`i.${error ? "failed" : kind}`, { style })),
    html("span.time", {}, end === null ? "open" : duration(end - start)),
  ];
  const notes = [
    error && html("div.line.problem", {}, errorLine(error)),
    namedValues(attributes, path),
  ];
  if (!notes.some(Boolean)) return html("div.bar", {}, row);
  return foldable("details.bar", path, Boolean(error), row, () => notes);
}
