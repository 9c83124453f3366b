// The picture of the graph, with the path up to the current step. dagre lays it out.

const NODE = { height: 46, padding: 18, least: 116, font: "600 13px" };
const LABEL = { line: 14, padding: 7, columns: 26, lines: 4, font: "11px" };
const MARGIN = 24;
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

function measuredNode(action) {
  const label = clipped(action.name, 36);
  const width = Math.max(NODE.least, textWidth(label, NODE.font, "--sans") + 2 * NODE.padding);
  return { action, label, width, height: NODE.height };
}

function measuredEdge(edge) {
  const lines = edge.label === "default" ? [] : wrapped(edge.label);
  const widths = lines.map((line) => textWidth(line, LABEL.font, "--mono") + 2 * LABEL.padding);
  const height = lines.length && lines.length * LABEL.line + 6;
  return { ...edge, lines, width: Math.max(0, ...widths), height, labelpos: "c" };
}

/** dagre makes room for the labels of a node's loops on its right, but its points form no loop. */
function drawLoops(node, loops) {
  const side = node.x + node.width / 2;
  let [gap, reach] = [10, 18];
  for (const loop of loops.toSorted((a, b) => a.x - b.x)) {
    reach = Math.max(reach, loop.height / 2 + 8);
    const half = [[side, gap], [side + 14, reach], [loop.x, reach]];
    loop.points = [...half.map(([x, y]) => [x, -y]), ...half.toReversed()].map(([x, y]) => ({ x, y: node.y + y }));
    [gap, reach] = [gap + 7, reach + 8];
  }
}

class GraphView {
  /** An edge's ends are numbers of actions; the one from the start has a `source` of null. */
  constructor(graph, onPick) {
    this.nodes = graph.actions.map(measuredNode);
    this.edges = graph.edges.map(measuredEdge);
    const start = { width: 12, height: 12 };
    const layout = new dagre.graphlib.Graph({ multigraph: true });
    layout.setGraph({ nodesep: 36, ranksep: 44, edgesep: 18, marginx: MARGIN, marginy: MARGIN });
    layout.setNode("null", start);
    this.nodes.forEach((node, index) => layout.setNode(String(index), node));
    this.edges.forEach((it, name) => layout.setEdge(`${it.source}`, `${it.target}`, it, `${name}`));
    dagre.layout(layout);
    this.nodes.forEach((node, index) => {
      drawLoops(node, this.edges.filter(({ source, target }) => source === index && target === index));
    });
    this.element = this.draw(this.bounds(layout.graph()), start, onPick);
  }

  /** dagre's own leave out an edge that goes round the outside. */
  bounds({ width, height }) {
    const xs = this.edges.flatMap(({ points }) => points.map(({ x }) => x));
    const left = xs.reduce((least, x) => Math.min(least, x - MARGIN), 0);
    return { left, width: xs.reduce((most, x) => Math.max(most, x + MARGIN), width) - left, height };
  }

  draw({ left, width, height }, start, onPick) {
    // It shrinks to fit, but only as far as the text stays readable. Then it scrolls.
    const style = {
      minWidth: `${0.72 * width}px`,
      minHeight: `${0.72 * height}px`,
      maxWidth: `${1.15 * width}px`,
    };
    const tip = svg("path", { d: "M-7,-4 L1,0 L-7,4 Z", fill: "context-stroke" });
    const marker = { id: "tip", orient: "auto", overflow: "visible", markerUnits: "userSpaceOnUse" };
    const downwards = this.nodes.toSorted((a, b) => a.y - b.y || a.x - b.x);
    return svg(
      "svg",
      { viewBox: `${left} 0 ${width} ${height}`, style, onkeydown: moveAmongNodes },
      svg("marker", { ...marker, refX: 1 }, tip),
      this.edges.map((edge) => (edge.element = drawEdge(edge))),
      svg("circle", { class: "start", cx: start.x, cy: start.y, r: 6 }),
      downwards.map((node) => (node.element = drawNode(node, onPick))),
    );
  }

  /** `totals` has, for each action's name, how often it ran in all. */
  show({ row, path }, totals) {
    this.edges.forEach(({ element }, index) => {
      element.classList.toggle("taken", path.edges.includes(index));
      element.classList.toggle("current", path.edge === index);
    });
    this.nodes.forEach(({ element, action }, index) => {
      const isCurrent = row.status !== "event" && row.title === action.name;
      element.classList.toggle("taken", path.visits[index] > 0);
      element.classList.toggle("current", isCurrent);
      element.dataset.status = isCurrent ? row.status : "";
      element.lastChild.textContent = tally(path.visits[index], totals.get(action.name) ?? 0);
    });
  }

  /** Scrolls the pane alone, and not the window as scrollIntoView would. */
  reveal() {
    const pane = this.element.parentElement;
    const node = this.element.querySelector(".node.current")?.getBoundingClientRect();
    if (!node) return;
    const { left, right, top, bottom } = pane.getBoundingClientRect();
    const gap = (low, high) => Math.min(0, low - 40) + Math.max(0, high + 40);
    pane.scrollBy(gap(node.left - left, node.right - right), gap(node.top - top, node.bottom - bottom));
  }
}

function moveAmongNodes(event) {
  const { key, target } = event;
  const by = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[key];
  const nodes = [...event.currentTarget.querySelectorAll(".node")];
  if (by) nodes[nodes.indexOf(target) + by]?.focus();
  else if (key === "Enter" || key === " ") target.onclick();
  else return;
  event.preventDefault();
}

function tally(count, total) {
  if (total === 0) return "not run";
  return count >= total ? counted(count, "run") : `${number(count)} of ${counted(total, "run")}`;
}

function box({ width, height }, rx) {
  return svg("rect", { x: -width / 2, y: -height / 2, width, height, rx });
}

/** Through dagre's points, with its corners rounded. */
function curve(points) {
  const towards = (from, to) => {
    const share = Math.min(0.5, 24 / (Math.hypot(to.x - from.x, to.y - from.y) || 1));
    return `${from.x + share * (to.x - from.x)},${from.y + share * (to.y - from.y)}`;
  };
  const corners = points.slice(1, -1).map((point, index) => {
    return `L${towards(point, points[index])} Q${point.x},${point.y} ${towards(point, points[index + 2])}`;
  });
  return `M${points[0].x},${points[0].y} ${corners.join(" ")} L${points.at(-1).x},${points.at(-1).y}`;
}

function drawEdge(edge) {
  const top = (-(edge.lines.length - 1) * LABEL.line) / 2;
  const lines = edge.lines.map((line, index) => svg("text", { y: top + index * LABEL.line }, line));
  return svg(
    "g",
    { class: edge.error ? "edge error" : "edge" },
    svg("title", {}, edge.label),
    svg("path", { d: curve(edge.points), "marker-end": "url(#tip)" }),
    lines.length > 0 &&
      svg("g", { transform: `translate(${edge.x} ${edge.y})` }, box(edge, 6), lines),
  );
}

function drawNode(node, onPick) {
  const { name, reads, writes } = node.action;
  return svg(
    "g",
    {
      class: "node",
      role: "button",
      tabindex: 0,
      transform: `translate(${node.x} ${node.y})`,
      onclick: () => onPick(name),
    },
    svg("title", {}, `${name}\nreads: ${reads.join(", ")}\nwrites: ${writes.join(", ")}`),
    box(node, 10),
    svg("text", { class: "name", y: -7 }, node.label),
    svg("text", { class: "tally", y: 11 }),
  );
}
