// The list of steps, of which only the rows in sight exist, and the overview above it.

const ROW_HEIGHT = 32;
const MOST_BARS = 120;

const titleOf = (entry) => entry.action ?? entry.title;

class Timeline {
  constructor(entries, onPick) {
    this.entries = entries;
    this.onPick = onPick;
    this.longest = entries.reduce((most, entry) => Math.max(most, entry.duration ?? 0), 1e-9);
    this.list = byId("timeline");
    this.list.firstChild.style.height = `${entries.length * ROW_HEIGHT}px`;
    this.list.onscroll = () => this.drawRows();
    new ResizeObserver(() => this.drawRows()).observe(this.list);
    this.drawOverview();
  }

  get rowsInSight() {
    return Math.max(1, Math.floor(this.list.clientHeight / ROW_HEIGHT));
  }

  show(entry) {
    this.current = entry;
    const top = entry.index * ROW_HEIGHT;
    const least = top + 2 * ROW_HEIGHT - this.list.clientHeight;
    this.list.scrollTop = Math.max(least, Math.min(this.list.scrollTop, top - ROW_HEIGHT));
    this.list.setAttribute("aria-activedescendant", `entry-${entry.index}`);
    this.drawRows();
    const current = Math.floor(entry.index / this.perBar);
    this.bars.forEach((bar, index) => bar.classList.toggle("current", index === current));
  }

  drawRows() {
    const first = Math.max(0, Math.floor(this.list.scrollTop / ROW_HEIGHT) - 8);
    const shown = this.entries.slice(first, first + this.rowsInSight + 16);
    this.list.firstChild.replaceChildren(...shown.map((entry) => this.row(entry)));
  }

  row(entry) {
    const share = `${(100 * (entry.duration ?? 0)) / this.longest}%`;
    const marks = [
      entry.retries.length > 0 &&
        html("span.mark.retried", { title: "retries" }, `↻${entry.retries.length}`),
      entry.children.length > 0 &&
        html("span.mark", { title: "forks and children" }, `↳${entry.children.length}`),
    ];
    return html(
      `div.entry.${entry.status}`,
      {
        id: `entry-${entry.index}`,
        role: "option",
        "aria-selected": entry === this.current,
        style: { top: `${entry.index * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px` },
        onclick: () => this.onPick(entry.index),
      },
      html("span.number", {}, entry.action && entry.sequence_id),
      html("span.dot", { title: entry.status }),
      html("span.title", {}, titleOf(entry)),
      marks,
      html("span.time", {}, duration(entry.duration), html("i", { style: { width: share } })),
    );
  }

  /** A bar stands for a stretch of entries, and shows the one that most deserves a look. */
  drawOverview() {
    this.perBar = Math.ceil(this.entries.length / MOST_BARS);
    const weight = (entry) => (entry.error ? Infinity : (entry.duration ?? 0));
    this.bars = Array.from({ length: Math.ceil(this.entries.length / this.perBar) }, (_, x) => {
      const stretch = this.entries.slice(x * this.perBar, (x + 1) * this.perBar);
      const entry = stretch.reduce((a, b) => (weight(b) > weight(a) ? b : a));
      const height = 0.08 + 0.92 * Math.sqrt((entry.duration ?? 0) / this.longest);
      return svg(
        "g",
        { class: entry.status, onclick: () => this.onPick(entry.index) },
        svg("title", {}, `${titleOf(entry)} ${duration(entry.duration)}`),
        svg("rect", { class: "target", x, y: 0, width: 1, height: 1 }),
        svg("rect", { x: x + 0.1, y: 1 - height, width: 0.8, height }),
      );
    });
    fill(byId("overview"), { viewBox: `0 0 ${Math.max(24, this.bars.length)} 1` }, this.bars);
  }
}
