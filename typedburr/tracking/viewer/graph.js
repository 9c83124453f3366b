// The picture of the graph, with the path up to the current step.

const NODE = { height: 46, padding: 18, least: 116, font: "600 13px" };
const LABEL = { line: 14, padding: 7, columns: 26, lines: 4, font: "11px" };
const MARGIN = 28;
const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, font, family) {
  ruler.font = `${font} ${getComputedStyle(document.body).getPropertyValue(family)}`;
  return Math.ceil(ruler.measureText(text).width);
}

function wrapped(text) {
  const line = new RegExp(`\\S.{0,${LABEL.columns - 1}}(?=\\s|$)|\\S{${LABEL.columns}}`, "gu");
  const lines = text.match(line) ?? [];
  return lines.length > LABEL.lines ? [...lines.slice(0, LABEL.lines - 1), "…"] : lines;
}

const edgeKey = (source, target, onError) => JSON.stringify([source, target, onError]);

class GraphView {
  /** `entries` are those of the whole run; the ones made under another graph are passed over. */
  constructor(graph, entries, onPick) {
    this.start = { width: 12, height: 12 };
    this.nodes = new Map(graph.actions.map((action) => [action.name, this.node(action)]));
    this.edges = new Map();
    if (graph.entrypoint) {
      this.addEdge({ source: null, target: graph.entrypoint, condition: "default", error: false });
    }
    graph.transitions.forEach((transition) => this.addEdge(transition));
    this.follow(entries.filter((entry) => entry.graph === graph && entry.action));
    const size = layOut([this.start, ...this.nodes.values()], [...this.edges.values()]);
    this.element = this.draw(size, onPick);
  }

  node(action) {
    const label = clipped(action.name, 36);
    const width = Math.max(NODE.least, textWidth(label, NODE.font, "--sans") + 2 * NODE.padding);
    return { action, label, width, height: NODE.height, visits: [] };
  }

  /** Transitions between the same two actions share one arrow. */
  addEdge({ source, target, condition, error }) {
    const key = edgeKey(source, target, error);
    const from = this.nodes.get(source) ?? this.start;
    const edge = this.edges.get(key) ?? { from, to: this.nodes.get(target), error, visits: [] };
    edge.title = edge.title ? `${edge.title} or ${condition}` : condition;
    edge.lines = edge.title === "default" ? [] : wrapped(edge.title);
    const widths = edge.lines.map((line) => textWidth(line, LABEL.font, "--mono"));
    edge.width = Math.max(0, ...widths.map((width) => width + 2 * LABEL.padding));
    edge.height = edge.lines.length && edge.lines.length * LABEL.line + 6;
    this.edges.set(key, edge);
  }

  follow(steps) {
    steps.forEach((step, index) => {
      const before = steps[index - 1];
      const rescue = before?.error && this.edges.get(edgeKey(before.action, step.action, true));
      const edge = rescue || this.edges.get(edgeKey(step.prior, step.action, false));
      edge?.visits.push(step.index);
      this.nodes.get(step.action)?.visits.push(step.index);
    });
  }

  draw({ width, height }, onPick) {
    const [wide, high] = [width + 2 * MARGIN, height + 2 * MARGIN];
    const edges = [...this.edges.values()];
    // It shrinks to fit, but only as far as the text stays readable. Then it scrolls.
    const style = {
      minWidth: `${0.72 * wide}px`,
      minHeight: `${0.72 * high}px`,
      maxWidth: `${1.15 * wide}px`,
    };
    const tip = svg("path", { d: "M-7,-4 L1,0 L-7,4 Z", fill: "context-stroke" });
    const marker = {
      id: "tip",
      orient: "auto",
      overflow: "visible",
      markerUnits: "userSpaceOnUse",
    };
    return svg(
      "svg",
      { viewBox: `${-MARGIN} ${-MARGIN} ${wide} ${high}`, style },
      svg("marker", { ...marker, refX: 1 }, tip),
      edges.map((edge) => (edge.element = drawEdge(edge))),
      svg("circle", { class: "start", cx: this.start.x, cy: this.start.y, r: 6 }),
      [...this.nodes.values()].map((node) => (node.element = drawNode(node, onPick))),
    );
  }

  show(entry) {
    for (const item of [...this.edges.values(), ...this.nodes.values()]) {
      const count = countUpTo(item.visits, entry.index);
      const isCurrent = item.visits[count - 1] === entry.index;
      item.element.classList.toggle("taken", count > 0);
      item.element.classList.toggle("current", isCurrent);
      if (!item.action) continue;
      item.element.dataset.status = isCurrent ? entry.status : "";
      item.tally.textContent = tally(count, item.visits.length);
      if (isCurrent) item.element.scrollIntoView({ block: "nearest", inline: "nearest" });
    }
  }
}

function tally(count, total) {
  if (total === 0) return "not run";
  return count === total ? counted(total, "run") : `${number(count)} of ${counted(total, "run")}`;
}

function box({ width, height }, rx) {
  return svg("rect", { x: -width / 2, y: -height / 2, width, height, rx });
}

function drawEdge(edge) {
  const top = (-(edge.lines.length - 1) * LABEL.line) / 2;
  const lines = edge.lines.map((line, index) => svg("text", { y: top + index * LABEL.line }, line));
  return svg(
    "g",
    { class: edge.error ? "edge error" : "edge" },
    svg("title", {}, edge.title),
    svg("path", { d: edge.path, "marker-end": "url(#tip)" }),
    lines.length > 0 &&
      svg("g", { transform: `translate(${edge.x} ${edge.y})` }, box(edge, 6), lines),
  );
}

function drawNode(node, onPick) {
  const { name, reads, writes } = node.action;
  node.tally = svg("text", { class: "tally", y: 11 });
  return svg(
    "g",
    {
      class: "node",
      transform: `translate(${node.x} ${node.y})`,
      onclick: () => onPick(node.visits),
    },
    svg("title", {}, `${name}\nreads: ${reads.join(", ")}\nwrites: ${writes.join(", ")}`),
    box(node, 10),
    svg("text", { class: "name", y: -7 }, node.label),
    node.tally,
  );
}
