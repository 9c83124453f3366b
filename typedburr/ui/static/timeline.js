// The list of a run's entries, of which only the rows in sight exist, and the overview above it.

const ROW_HEIGHT = 32;
const PAGE_ROWS = 100;
const HITS_AT_ONCE = 50;

function entryRow(row, longest, attributes) {
  const share = `${(100 * (row.seconds ?? 0)) / (longest || 1)}%`;
  return html(
    `div.entry.${row.status}`,
    attributes,
    html("span.number", {}, row.step),
    html("span.dot", { title: row.status }),
    html("span.title", { title: row.title }, row.title),
    row.retries > 0 && html("span.mark.retried", { title: "retries" }, `↻${row.retries}`),
    row.relatives > 0 && html("span.mark", { title: "children and forks" }, `↳${row.relatives}`),
    row.status === "waiting"
      ? html("span.time", {}, "waits")
      : html("span.time", {}, duration(row.seconds), html("i", { style: { width: share } })),
  );
}

class Timeline {
  constructor(ask, go) {
    Object.assign(this, { ask, go, pages: new Map(), version: 0 });
    this.overview = svg("svg", { id: "overview", preserveAspectRatio: "none", "aria-hidden": true });
    const list = { id: "timeline", role: "listbox", tabindex: 0, "aria-label": "Steps" };
    this.list = html("div", { ...list, onscroll: () => this.drawRows() }, html("div"));
    // On the press, since the rows of a running application may be replaced before the release.
    this.list.onpointerdown = (event) => event.pointerType === "mouse" && this.pick(event);
    this.list.onclick = (event) => this.pick(event);
    const resized = () => (this.current === undefined ? null : this.show(this.current));
    new ResizeObserver(resized).observe(this.list);
  }

  get rowsInSight() {
    return Math.max(1, Math.floor(this.list.clientHeight / ROW_HEIGHT));
  }

  pick({ target }) {
    const row = target.closest(".entry");
    if (row) this.go(Number(row.dataset.entry));
  }

  /** The run has moved on. Rows that are in sight stay until their page has come anew. */
  update(summary) {
    this.summary = summary;
    this.version += 1;
    this.list.firstChild.style.height = `${summary.entries * ROW_HEIGHT}px`;
    const bar = ({ entry, seconds, status, title }, x) => {
      const height = 0.08 + 0.92 * Math.sqrt((seconds ?? 0) / (summary.longest || 1));
      return svg(
        "g",
        { class: status, onpointerdown: () => this.go(entry) },
        svg("title", {}, `${title} ${duration(seconds)}`),
        svg("rect", { class: "target", x, y: 0, width: 1, height: 1 }),
        svg("rect", { x: x + 0.1, y: 1 - height, width: 0.8, height }),
      );
    };
    this.overview.setAttribute("viewBox", `0 0 ${Math.max(24, summary.bars.length)} 1`);
    this.overview.replaceChildren(...summary.bars.map(bar));
    this.markBar();
  }

  show(index) {
    this.current = index;
    const top = index * ROW_HEIGHT;
    const least = top + 2 * ROW_HEIGHT - this.list.clientHeight;
    this.list.scrollTop = Math.max(least, Math.min(this.list.scrollTop, top - ROW_HEIGHT));
    this.list.setAttribute("aria-activedescendant", `entry-${index}`);
    this.markBar();
    return this.drawRows();
  }

  markBar() {
    const current = Math.floor(this.current / this.summary.per_bar);
    [...this.overview.children].forEach((bar, x) => bar.classList.toggle("current", x === current));
  }

  async drawRows() {
    if (this.current === undefined) return;
    const turn = (this.turn = {});
    const start = Math.max(0, Math.floor(this.list.scrollTop / ROW_HEIGHT) - 8);
    const stop = Math.min(this.summary.entries, start + this.rowsInSight + 16);
    const pages = [];
    for (let page = Math.floor(start / PAGE_ROWS); page * PAGE_ROWS < stop; page++) pages.push(page);
    const rows = (await Promise.all(pages.map((page) => this.page(page)))).flat();
    if (turn !== this.turn) return;
    const row = (each) =>
      entryRow(each, this.summary.longest, {
        id: `entry-${each.entry}`,
        role: "option",
        "aria-selected": each.entry === this.current,
        "data-entry": each.entry,
        style: { top: `${each.entry * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px` },
      });
    refill(this.list.firstChild, rows.filter(({ entry }) => entry >= start && entry < stop).map(row));
  }

  page(page) {
    if (this.pages.get(page)?.version !== this.version) {
      const rows = this.ask("rows", { start: page * PAGE_ROWS, stop: (page + 1) * PAGE_ROWS });
      rows.catch(() => this.pages.delete(page));
      this.pages.set(page, { version: this.version, rows });
    }
    return this.pages.get(page).rows;
  }
}

/** The box for a text or a step's number. While it has one, the hits stand in for the timeline. */
class Search {
  constructor(ask, go, onClose) {
    Object.assign(this, { ask, go, onClose });
    const words = "Search, or go to a step";
    this.box = html("input", { id: "search", type: "search", placeholder: words, "aria-label": words });
    this.hits = html("div", { id: "hits", hidden: "" });
    this.box.oninput = () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.find(), 200);
    };
    this.box.onkeydown = async ({ key, shiftKey }) => {
      if (key === "Escape") this.close();
      if (key !== "Enter") return;
      await this.find();
      this.move(shiftKey ? -1 : 1);
    };
  }

  close() {
    this.box.value = "";
    this.find();
  }

  find() {
    const text = this.box.value.trim();
    if (text !== this.text) this.found = this.draw((this.text = text));
    return this.found;
  }

  async draw(text) {
    const step = text.match(/^(?:step\s*|#)?(\d[\d,]*)$/i)?.[1].replaceAll(",", "");
    const entry = step ? await this.ask("next", { step: Number(step) }) : null;
    const rows = entry === null ? [] : await this.ask("rows", { start: entry, stop: entry + 1 });
    const hits = text && [rows.map((row) => this.hit(row, `Go to step ${step}`)), await this.from(0)];
    if (text !== this.text) return;
    this.hits.hidden = !text;
    this.chosen = null;
    refill(this.hits, hits);
    if (!text) this.onClose();
    else if (!this.hits.firstChild) refill(this.hits, html("p.note", {}, "No step has that text."));
  }

  async from(start) {
    const sought = this.text;
    const { hits, rest } = await this.ask("search", { text: sought, start, limit: HITS_AT_ONCE });
    const excerpt = (text, at = Math.max(0, text.toLowerCase().indexOf(sought.toLowerCase()))) => [
      (at > 16 ? "…" : "") + text.slice(Math.max(0, at - 16), at),
      html("mark", {}, text.slice(at, at + sought.length)),
      text.slice(at + sought.length, at + 200),
    ];
    const rows = hits.map(({ row, text }) => this.hit(row, text !== row.title && excerpt(text)));
    return [rows, rest !== null && moreButton("more…", () => this.from(rest))];
  }

  hit(row, excerpt) {
    const button = html("button.hit", {}, entryRow(row, Infinity, {}), html("span.preview", {}, excerpt));
    button.onclick = () => {
      this.chosen?.removeAttribute("aria-current");
      (this.chosen = button).setAttribute("aria-current", true);
      this.go(row.entry);
    };
    return button;
  }

  move(by) {
    const hits = [...this.hits.querySelectorAll(".hit")];
    const hit = hits.at((hits.indexOf(this.chosen) + by) % hits.length);
    hit?.click();
    hit?.scrollIntoView({ block: "nearest" });
  }
}
