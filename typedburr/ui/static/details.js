// All that is known of one entry of a run.

const RELATIVES_AT_ONCE = 50;
const MOST_KEYS = 10000;

const errorLine = ({ type, message }) =>
  html("div.line.problem", {}, message ? `${type}: ${message}` : type);

class Details {
  constructor(run, ask, entry, graph) {
    Object.assign(this, { run, ask, entry, graph, values: new Values(ask) });
    this.index = entry.row.entry;
    this.action = entry.row.status !== "event" && graph.actions.find((it) => it.name === entry.row.title);
  }

  async elements() {
    const { entry, action } = this;
    const { error, retries = [], changes = [], requests = [], usage = [], sizes, row } = entry;
    const attributes = (section, place) => this.named(section, place)();
    const sections = [
      ["Error", error && (() => this.failure(error, "error", true))],
      ["Failed attempts", retries.length > 0 && (() => this.attempts(retries))],
      ["Waiting for", requests.length > 0 && (() => Promise.all(requests.map(this.request, this)))],
      ["Changes", changes.length > 0 && (() => this.changes(changes))],
      ["Children and forks", row.relatives > 0 && (() => this.relatives(row, 0))],
      ["Earlier children", entry.earlier_children && (() => this.earlierChildren())],
      ["Time", waterfall(entry, attributes)],
      ["Usage", usage.length > 0 && (async () => usageTable(usage))],
      ["Inputs", this.named("inputs")],
      ["Result", this.named("result")],
      ["Attributes", this.named("attributes")],
      ["Reads", action?.reads?.length > 0 && this.index > 0 && (() => this.reads(action.reads))],
      ["State", sizes.state > 0 && (() => this.state())],
      ["Source", action?.source && (async () => sourceOf(action)), false],
      ["Fork from here", entry.slots && (async () => this.fork()), false],
      ["Test this step", entry.slots && row.step !== null && (async () => this.code("test")), false],
    ];
    const shown = sections
      .filter(([, content]) => content)
      .map(([title, content, open = true]) => foldable("details.section", title, open, title, content));
    return [heading(entry), await Promise.all(shown)];
  }

  changes(changes) {
    return Promise.all(changes.map((change) => this.values.change(change)));
  }

  /** What makes the rows of a section of named values, if it has any. */
  named(section, place = section) {
    const size = this.entry.sizes[section];
    return size > 0 && (() => this.values.entries(size, [this.index, section], place));
  }

  state() {
    const options = (row) => ({ note: this.lastWritten(row) });
    return this.values.entries(this.entry.sizes.state, [this.index, "state"], "state", 0, options);
  }

  async reads(keys) {
    const at = [this.index - 1, "state"];
    const rows = await this.values.parts(at, 0, MOST_KEYS);
    const read = (key, index = rows.findIndex((row) => row.label === key)) =>
      index < 0
        ? html("div.line", {}, html("span.label", {}, key), html("span.placeholder", {}, "absent"))
        : this.values.tree(rows[index], [...at, index], `reads/${key}`, {
            note: this.lastWritten(rows[index]),
          });
    return Promise.all(keys.map((key) => read(key)));
  }

  lastWritten({ written: [entry, name] }) {
    const link = { href: runAddress(this.run, entry), title: "Go to where it was written" };
    return html("a.source", link, name);
  }

  async failure(error, place, open) {
    const frames = async () => error.tracebacks.map(traceback);
    const label = html("span.size", {}, "Traceback, with the raising frame first");
    const hasFrames = error.tracebacks.length > 0;
    return [errorLine(error), hasFrames && (await foldable("details.tree", place, open, label, frames))];
  }

  attempts(retries) {
    const attempt = async ({ attempt, delay, error }) => {
      const title = html("h4", {}, `attempt ${attempt}`, html("span", {}, `then waited ${duration(delay)}`));
      return html("div.attempt", {}, title, await this.failure(error, `attempt/${attempt}`, false));
    };
    return Promise.all(retries.map(attempt));
  }

  async request({ action, path, since, section }) {
    const where = path.map(([name, index]) => `${name}[${index}] › `).join("");
    const title = html("h4", {}, where + action, html("span", {}, `since ${moment(since)}`));
    return html("div.request", {}, title, await this.named(section)());
  }

  async relatives(row, start) {
    const stop = start + RELATIVES_AT_ONCE;
    const rows = await this.ask("relatives", { entry: row.entry, start, stop });
    const left = row.relatives - stop;
    const more = left > 0 && moreButton(`${number(left)} more…`, () => this.relatives(row, stop));
    return [rows.map(relative), more];
  }

  async earlierChildren() {
    const row = this.entry.earlier_children;
    const link = html("a", { href: runAddress(this.run, row.entry) }, `step ${row.step}`);
    const note = html("p.note", {}, "These were started by ", link, ", and their usage counts there.");
    return [note, await this.relatives(row, 0)];
  }

  fork() {
    if (!this.entry.lossy) return this.code("fork");
    const keys = this.entry.lossy.join(", ");
    const why = `The tracker cannot restore this state: ${keys} has a masked value or a placeholder.`;
    return html("p.note", {}, why);
  }

  /** Python's template has a list, with a slot's name, where the step's own words go. */
  code(kind) {
    const word = (piece) => (Array.isArray(piece) ? this.entry.slots[piece[0]] : piece);
    const text = this.graph.code[kind].map(word).join("");
    return html("div.snippet", {}, html("pre", { tabindex: 0 }, text), copyButton(text));
  }
}

function heading({ row, started, stream, total }) {
  const facts = [
    ["Step", row.step !== null && String(row.step)],
    ["Took", duration(row.seconds)],
    ["First token", duration(stream?.first_item == null ? null : stream.first_item - stream.start)],
    ["Retries", row.retries > 0 && number(row.retries)],
    ...(total ? usageFigures(total) : []),
  ];
  const notes = {
    unfinished: "This step did not end: it was cancelled or interrupted.",
    crashed: "This step did not end: its process died.",
  };
  return html(
    "div.heading",
    {},
    html(
      "h2",
      {},
      html("span", {}, row.title),
      row.status !== "event" && pill(row.status),
      html("time", { title: "When it started" }, moment(started)),
    ),
    html("dl.figures", {}, figures(facts)),
    notes[row.status] && html("p.note", {}, notes[row.status]),
  );
}

function traceback({ link, exception, frames }) {
  const frame = ([place, code]) => html("div.frame", {}, html("span", {}, place), html("pre", {}, code));
  return [link && html("div.line.problem", {}, `${link} ${exception}`), frames.map(frame)];
}

function sourceOf({ file, line, source }) {
  const where = html("p.note", {}, `${file}, line ${line}`);
  return [where, html("div.snippet", {}, html("pre", { tabindex: 0 }, source), copyButton(source))];
}

function usageTable(usage) {
  const row = (each) =>
    html(
      "div.line.usage",
      {},
      html("span.label", {}, each.model ?? "no model named"),
      html("span.scalar", {}, tokens(each)),
      each.cost > 0 && html("span.scalar", {}, `cost ${cost(each.cost)}`),
      each.calls > 1 && html("span.size", {}, counted(each.calls, "call")),
    );
  return usage.map(row);
}

/** A link to a run, or if the file does not have it, the command that shows it. */
function runLink({ id, command }, entry, ...text) {
  if (source.has(id)) return html("a.title", { href: runAddress(id, entry) }, text);
  return html("span.title", { title: command }, text, html("code", {}, ` ${command}`));
}

function relative(run) {
  return html(
    "div.relative",
    {},
    runLink(run, null, run.name),
    html("span.time", {}, `${counted(run.steps, "step")} · ${duration(run.seconds)}`),
    pill(run.status),
    run.start && html("span.preview", {}, run.start),
  );
}
