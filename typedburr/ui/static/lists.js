// The list of projects, and the list of one project's runs.

const STATUSES = ["running", "waiting", "halted", "finished", "failed", "crashed"];
const PERIODS = { "": "Any time", 3600: "Last hour", 86400: "Last 24 hours", 604800: "Last 7 days" };

/** `columns` are pairs of a heading and what makes a row's cell. One with no cells is left out. */
function table(columns, rows) {
  const cells = rows.map((row) => columns.map(([, cell]) => cell(row)));
  const used = (_, index) => cells.some((row) => row[index]);
  const names = columns.map(([name]) => name).filter(used);
  const cell = (content, index) => html("td", { "data-name": names[index] }, content);
  return html(
    "table",
    {},
    html("thead", {}, html("tr", {}, names.map((name) => html("th", { "data-name": name }, name)))),
    html("tbody", {}, cells.map((row) => html("tr", { onclick: openRow }, row.filter(used).map(cell)))),
  );
}

function openRow({ target, currentTarget: row }) {
  if (!target.closest("a") && getSelection().isCollapsed) row.querySelector("a").click();
}

const usageColumns = [
  ["Tokens", ({ usage }) => tokens(usage)],
  ["Cost", ({ usage }) => cost(usage.cost)],
  ["Last active", ({ updated }) => moment(updated)],
];

class ProjectsPage {
  pause = 2000;
  element = html("div.list");

  open() {
    return this.refresh();
  }

  async refresh() {
    const { place, projects } = await source.ask("projects");
    if (page !== this) return;
    drawHeader([], "Projects", { facts: html("span", {}, place) });
    const count = ({ name, statuses }, status) =>
      statuses[status] > 0 &&
      html(`a.pill.${status}`, { href: projectAddress(name, { status }) }, `${number(statuses[status])} ${status}`);
    const columns = [
      ["Project", ({ name }) => html("a.name", { href: projectAddress(name) }, name)],
      ["Runs", ({ runs }) => number(runs)],
      ["Status", (project) => STATUSES.map((status) => count(project, status))],
      ...usageColumns,
    ];
    const hint = 'No runs yet. Build an application with with_tracker(project="…"), and they appear here.';
    refill(this.element, projects.length ? table(columns, projects) : html("p.note", {}, hint));
  }
}

/** Its rows change in place. New runs wait behind a button while the reader is among the rows. */
class RunsPage {
  pause = 1000;
  statuses = html("div.choices");
  actions = html("select", { name: "action", "aria-label": "Action" });
  news = html("button.toggle", { hidden: "", onclick: () => this.load(true) }, "Show newer runs");
  rows = html("div.rows");

  constructor(project) {
    this.project = project;
    const date = (name) => html("label", {}, name, html("input", { type: "datetime-local", name }));
    const periods = Object.entries(PERIODS).sort().map(([value, text]) => html("option", { value }, text));
    periods.sort((a, b) => a.value - b.value);
    this.form = html(
      "form.filters",
      { oninput: () => this.filter(), onsubmit: (event) => event.preventDefault() },
      html("input", { type: "search", name: "name", placeholder: "App id or partition", "aria-label": "App id or partition" }),
      this.actions,
      html("select", { name: "within", "aria-label": "Last active" }, periods),
      date("from"),
      date("until"),
      html("label", {}, html("input", { type: "checkbox", name: "children" }), "children too"),
    );
    this.element = html("div.list", {}, html("div.tools", {}, this.statuses, this.news), this.form, this.rows);
  }

  async open(_, query) {
    this.query = query;
    for (const field of this.form.elements) {
      if (field.type === "checkbox") field.checked = field.name in query;
      else field.value = query[field.name] ?? "";
    }
    this.counted = 0;
    await this.load(true);
    await this.count();
  }

  filter() {
    const chosen = [...new FormData(this.form), ["status", this.query.status]];
    this.query = Object.fromEntries(chosen.filter(([, value]) => value));
    history.replaceState(null, "", projectAddress(this.project, this.query));
    this.drawStatuses();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.load(true), 120);
  }

  async refresh() {
    await this.load(false);
    if (Date.now() - this.counted > 2500) await this.count();
  }

  async count() {
    this.totals = await source.ask("project", { project: this.project });
    this.counted = Date.now();
    if (page !== this) return;
    const { runs, usage, actions } = this.totals;
    drawHeader([["Projects", "#/"]], this.project, { totals: [["Runs", number(runs)], ...usageFigures(usage)] });
    const group = (label, kind) =>
      html("optgroup", { label }, actions.map((name) => html("option", { value: `${kind}:${name}` }, `${label} ${name}`)));
    refill(this.actions, html("option", { value: "" }, "Any action"), group("Is at", "at"), group("Has run", "ran"));
    this.actions.value = this.query.action ?? "";
    this.drawStatuses();
  }

  drawStatuses() {
    const { status: current = "", older, ...others } = this.query;
    const choice = (status, count) => {
      const href = projectAddress(this.project, status ? { ...others, status } : others);
      const text = [status || "all", html("span", {}, number(count ?? 0))];
      return html(`a.choice.${status || "all"}`, { href, "aria-current": status === current }, text);
    };
    const { runs, statuses } = this.totals ?? { statuses: {} };
    refill(this.statuses, choice("", runs), STATUSES.map((status) => choice(status, statuses[status])));
  }

  async load(mayReorder) {
    const { query } = this;
    const seconds = (text) => (text ? Date.parse(text) / 1000 : null);
    const recently = query.within ? Date.now() / 1000 - query.within : null;
    const [, kind, action] = query.action?.match(/^(at|ran):(.*)$/s) ?? [];
    const isReading = !mayReorder && (this.element.scrollTop > 0 || this.rows.matches(":hover, :focus-within"));
    const { runs, older, kept } = await source.ask("runs", {
      project: this.project,
      status: query.status,
      name: query.name,
      ...(kind && { [kind]: action }),
      since: Math.max(recently, seconds(query.from)) || null,
      until: seconds(query.until),
      older: query.older?.split(",").map(Number),
      children: "children" in query,
      keep: isReading ? this.shown : [],
    });
    if (query !== this.query) return;
    const shown = kept.length ? kept : runs;
    this.shown = shown.map(({ id }) => id);
    this.news.hidden = runs.every(({ id }) => this.shown.includes(id));
    const { older: _, ...newest } = query;
    const link = (text, filters) => html("a.toggle", { href: projectAddress(this.project, filters) }, text);
    const pages = [query.older && link("Newest", newest), older && link("Older", { ...query, older })];
    const none = html("p.note", {}, "No run matches.");
    refill(this.rows, shown.length ? table(RUN_COLUMNS, shown) : none, html("div.tools", {}, pages));
  }
}

const nameOfRun = ({ app_id, child }) => (child ? `${child.name} of ${child.parent}` : app_id);

const RUN_COLUMNS = [
  ["App id", (run) => html("a.name", { href: runAddress(run.id), title: run.app_id }, nameOfRun(run))],
  ["Partition", (run) => run.partition_key],
  ["Status", (run) => pill(run.status)],
  ["Action", (run) => run.action],
  ["Steps", (run) => number(run.steps)],
  ["Failed", (run) => run.failures > 0 && html("span.problem", {}, number(run.failures))],
  ["Time", (run) => duration(run.seconds)],
  ...usageColumns,
];
