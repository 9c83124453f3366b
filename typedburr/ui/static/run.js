// The page of one run. It joins the parts, and moves them all to the current entry.
// With no entry in its address it follows the newest, until the reader touches anything.

const scrolled = new Remembered("scrolled");

class RunPage {
  pause = 300;

  constructor(id) {
    Object.assign(this, { id, pictures: new Map(), current: null });
    this.ask = (question, about = {}) => source.ask(question, { run: id, ...about });
    const go = (index) => this.go(index);
    this.timeline = new Timeline(this.ask, go);
    this.search = new Search(this.ask, go, () => this.timeline.show(this.current));
    this.graph = html("div", { id: "graph" });
    this.details = html("article", { id: "details", tabindex: 0, "aria-label": "The step" });
    this.details.onscrollend = () => scrolled.set("details", [location.hash, this.details.scrollTop]);
    const onclick = () => (this.isFollowing ? this.go(this.current) : this.follow());
    this.follower = html("button.toggle", { id: "follow", onclick }, "Follow");
    this.element = html("div.run", {}, this.steps(), this.picture(), this.details);
    const stay = ({ target }) => this.isFollowing && target !== this.follower && this.stay();
    for (const name of ["pointerdown", "wheel", "keydown"]) {
      this.element.addEventListener(name, stay, { capture: true, passive: true });
    }
  }

  steps() {
    const hint = (keys, meaning) => html("span", {}, [...keys].map((it) => html("kbd", {}, it)), meaning);
    return html(
      "nav",
      {},
      html("div.tools", {}, this.search.box, source.isLive && this.follower),
      this.timeline.overview,
      this.search.hits,
      this.timeline.list,
      html("footer", {}, hint("↑↓", "walk"), hint("e", "next error"), hint("s", "slowest")),
    );
  }

  picture() {
    const legend = (selector, meaning) => html(`span.legend${selector}`, {}, meaning);
    const onclick = ({ target }) => (target.ariaPressed = this.graph.classList.toggle("fitted"));
    return html(
      "section",
      { id: "picture", "aria-label": "The graph" },
      this.graph,
      html(
        "footer",
        {},
        legend(".current", "this step"),
        legend(".taken", "path so far"),
        legend("", "not taken"),
        legend(".error", "on error"),
        html("button.more", { id: "fit", "aria-pressed": false, onclick }, "fit to the pane"),
      ),
    );
  }

  /** `kind` is "entry" or "step", or missing for the newest. */
  async open([kind, number]) {
    if (!this.summary) this.take(await this.ask("run"));
    const wanted = kind === "step" ? await this.ask("next", { step: Number(number) }) : Number(number);
    const [address, top] = scrolled.get("details") ?? [];
    const isReload = address === location.hash && this.current === null;
    await (Number.isInteger(wanted) ? this.go(wanted) : this.follow());
    if (isReload) this.details.scrollTop = top;
  }

  async refresh() {
    const summary = await this.ask("run");
    const isDrawn = this.details.dataset.entry === String(this.current); // or a question has failed
    if (page !== this || (isDrawn && JSON.stringify(summary) === JSON.stringify(this.summary))) return;
    this.take(summary);
    if (this.isFollowing) await this.move(Infinity);
    else await Promise.all([this.timeline.drawRows(), this.draw()]);
  }

  take(summary) {
    this.summary = summary;
    this.timeline.update(summary);
    drawRunHeader(summary);
  }

  follow() {
    this.follower.ariaPressed = this.isFollowing = true;
    history.replaceState(null, "", runAddress(this.id));
    return this.move(Infinity);
  }

  stay() {
    this.follower.ariaPressed = this.isFollowing = false;
    history.replaceState(null, "", runAddress(this.id, this.current));
  }

  go(index) {
    const moved = this.move(index);
    this.stay();
    return moved;
  }

  async move(index) {
    this.current = Math.max(0, Math.min(this.summary.entries - 1, index));
    await Promise.all([this.timeline.show(this.current), this.draw()]);
    this.shownPicture?.reveal();
  }

  /** One drawing at a time, so that a key held down does not queue up every step on the way. */
  async draw() {
    this.isStale = true;
    this.details.ariaBusy = true;
    this.drawing ??= (async () => {
      try {
        while (this.isStale) await this.drawOnce((this.isStale = false));
      } finally {
        this.drawing = this.details.ariaBusy = null;
      }
    })();
    return this.drawing;
  }

  async drawOnce() {
    const entry = await this.ask("entry", { entry: this.current });
    if (!this.pictures.has(entry.graph)) {
      const graph = await this.ask("graph", { graph: entry.graph });
      const view = new GraphView(graph, (action) => this.goToNext({ action }));
      this.pictures.set(entry.graph, { graph, view });
    }
    const { graph, view } = this.pictures.get(entry.graph);
    if (view !== this.shownPicture) this.graph.replaceChildren((this.shownPicture = view).element);
    view.show(entry, new Map(this.summary.visits));
    if (JSON.stringify(entry) === this.shown) return;
    const elements = await new Details(this.id, this.ask, entry, graph).elements();
    this.shown = JSON.stringify(entry);
    this.details.dataset.entry = entry.row.entry;
    refill(this.details, elements);
  }

  async goToNext(about) {
    const index = await this.ask("next", { after: this.current, ...about });
    if (index !== null) this.go(index);
  }

  /** In the details and the graph, the arrows keep their usual meaning. */
  onKey({ key, target }) {
    if (this.current === null) return null;
    const by = (count) => () => this.go(this.current + count);
    const anywhere = {
      j: by(1),
      k: by(-1),
      e: () => this.goToNext({}),
      s: () => this.go(this.summary.slowest),
      "/": () => this.search.box.focus(),
    };
    const inTheTimeline = {
      ArrowDown: by(1),
      ArrowUp: by(-1),
      PageDown: by(this.timeline.rowsInSight),
      PageUp: by(-this.timeline.rowsInSight),
      Home: by(-Infinity),
      End: by(Infinity),
    };
    const isWalking = !target.closest("#details, #picture, #hits");
    return anywhere[key] ?? (isWalking && inTheTimeline[key]);
  }
}

function drawRunHeader(run) {
  const origin = (parent) => {
    const step = parent.step === null ? "" : ` at step ${parent.step}`;
    const text = `${parent.relation} of ${parent.app_id}${step}`;
    return html("span", {}, parent.id ? runLink(parent, parent.entry, text) : text);
  };
  const name = run.child?.name ?? run.app_id;
  const where = { running: "at", crashed: "at", failed: "at", waiting: "at", halted: "before" };
  const facts = [
    html("span", {}, moment(run.started)),
    run.action !== null && where[run.status] && html("span", {}, `${where[run.status]} ${run.action}`),
    run.partition_key !== null && html("span", {}, `partition ${run.partition_key}`),
    run.parents.map(origin),
    name !== run.app_id && html("span", { title: run.app_id }, `app id ${clipped(run.app_id, 24)}`),
  ];
  const totals = [
    ["Steps", number(run.steps)],
    ["Failed", run.failures > 0 && number(run.failures)],
    ["Time in steps", duration(run.seconds)],
    ...usageFigures(run.usage),
  ];
  const trail = [[run.project, source.isLive && projectAddress(run.project)]];
  drawHeader(trail, name, { status: run.status, facts, totals });
}
