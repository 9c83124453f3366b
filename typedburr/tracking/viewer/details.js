// All that is known of one entry.

const errorLine = ({ type, message }) => (message ? `${type}: ${message}` : type);

/** `fromState` gives the value of a key, for a result that was not stored a second time. */
function namedValues(encoded, path, fromState) {
  const pairs = Object.entries(encoded ?? {});
  const value = (name, data) => (data?.[KIND] === "state" ? fromState(name) : decode(data));
  const row = ([name, data]) => tree(name, value(name, data), `${path}/${name}`);
  return pairs.length > 0 && paged(pairs, row);
}

class Details {
  constructor(run, states, onPick) {
    Object.assign(this, { run, states, onPick });
  }

  show(entry) {
    const keys = this.states.keysAt(entry.index);
    const reads = entry.graph.actions.find(({ name }) => name === entry.action)?.reads ?? [];
    const sections = [
      ["Error", entry.error && failure(entry.error)],
      ["Changes", entry.changes.length > 0 && changesOf(entry, this.states)],
      ["Time", waterfall(entry)],
      ["Reads", reads.length > 0 && this.keys(reads, entry.index - 1, "reads")],
      ["Inputs", namedValues(entry.inputs, "inputs")],
      [
        "Result",
        namedValues(entry.result, "result", (key) => this.states.valueAt(key, entry.index)),
      ],
      ["Attributes", namedValues(entry.attributes, "attributes")],
      ["Forks and children", entry.children.length > 0 && paged(entry.children, relative)],
      ["State", keys.length > 0 && this.keys(keys, entry.index, "state")],
      ["Fork from here", entry.action && entry.status !== "unfinished" && this.fork(entry)],
    ];
    const shown = sections
      .filter(([, content]) => content)
      .map(([title, content]) => foldable("details.section", title, true, title, () => content));
    byId("details").replaceChildren(heading(entry), ...shown);
  }

  /** The values of `keys` after the entry at `index`, each with a link to where it came from. */
  keys(keys, index, path) {
    return paged(keys, (key) => {
      const value = this.states.valueAt(key, index);
      if (value === undefined) {
        return html(
          "div.line",
          {},
          html("span.label", {}, key),
          html("span.placeholder", {}, "absent"),
        );
      }
      const source = this.run.entries[this.states.lastChange(key, index).index];
      const onclick = (event) => {
        event.stopPropagation();
        this.onPick(source.index);
      };
      const text = source.action ? `step ${source.sequence_id}` : source.title;
      const note = html("button.source", { onclick, title: "Go to where it was written" }, text);
      return tree(key, value, `${path}/${key}`, { note });
    });
  }

  fork(entry) {
    if (entry.lossy) {
      const why =
        "This state holds a masked value or a placeholder, so the tracker cannot restore it.";
      return html("p.note", {}, why);
    }
    return snippet(this.run.fork.join(entry.sequence_id));
  }
}

function heading(entry) {
  const { stream, retries } = entry;
  const facts = [
    ["Step", entry.action && String(entry.sequence_id)],
    ["Took", duration(entry.duration)],
    ["First token", duration(stream?.first_item == null ? null : stream.first_item - stream.start)],
    ["Retries", retries.length > 0 && number(retries.length)],
    ["Started", moment(entry.started)],
  ];
  const isOpen = entry.status === "unfinished";
  return html(
    "div.heading",
    {},
    html("h2", {}, html("span", {}, titleOf(entry)), entry.action && pill(entry.status)),
    html("dl.figures", {}, figures(facts)),
    isOpen && html("p.note", {}, "This step did not end: it was stopped, or is still running."),
  );
}

function failure(error) {
  const traceback = () => html("pre", {}, longText(error.traceback));
  return [
    html("div.line.problem", {}, longText(errorLine(error))),
    foldable("details.tree", "traceback", true, html("span.label", {}, "traceback"), traceback),
  ];
}

function relative({ relation, app_id, status, steps, seconds, command }) {
  return html(
    "div.relative",
    {},
    html("span.label", {}, relation),
    html("span.title", { title: app_id }, app_id),
    html("span.time", {}, `${counted(steps, "step")} · ${duration(seconds)}`),
    pill(status),
    copyButton(command, "Copy command"),
  );
}

const snippet = (code) => html("div.snippet", {}, html("pre", {}, code), copyButton(code, "Copy"));

function copyButton(text, label) {
  const onclick = ({ target }) =>
    navigator.clipboard.writeText(text).then(
      () => (target.textContent = "Copied"),
      () => prompt("Copy this:", text),
    );
  return html("button.copy", { onclick, title: text }, label);
}
