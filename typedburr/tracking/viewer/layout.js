// A layered drawing of a graph, from top to bottom.
//
// Nodes lie on the even layers. An edge holds a place on each layer that it crosses, and its label
// is one of those places, so that no edge runs through a node and no label covers anything.

const GAP = { across: 20, down: 14, mostDown: 44 };
const LOOP_REACH = 26;
const LOOP_GAP = 6;
const SWEEPS = 8;
const EFFORT = 4000; // shared among the places, so that a large graph gets fewer rounds

/**
 * Gives each node ({width, height}) its centre `x` and `y`, and each edge ({from, to, width,
 * height}, the size of its label) a `path` and that label's `x` and `y`. The first node is on top.
 */
function layOut(nodes, edges) {
  const loops = edges.filter((edge) => edge.from === edge.to);
  const links = edges.filter((edge) => edge.from !== edge.to);
  for (const node of nodes) Object.assign(node, place(node.width, node.height), { loops: [] });
  loops.forEach(makeRoomForLoop);
  assignLayers(sortDownwards(nodes, links), links);
  const layers = fillLayers(nodes, links);
  untangle(layers);
  const size = { width: spreadAcross(layers), height: spreadDown(layers) };
  routeAll(layers, nodes, links);
  return size;
}

function place(width, height) {
  return { left: width / 2, right: width / 2, tall: height, above: [], below: [], x: 0 };
}

function makeRoomForLoop(edge) {
  const node = edge.from;
  node.loops.push(edge);
  node.right += LOOP_REACH + LOOP_GAP + edge.width;
  node.tall = Math.max(node.tall, edge.height);
}

/** Turns the edges that close a cycle around, and gives the nodes with every edge leading on. */
function sortDownwards(nodes, links) {
  const exits = new Map();
  for (const edge of links) listAt(exits, edge.from).push(edge);
  const finished = new Set();
  const seen = new Set();
  for (const root of nodes) {
    const trail = seen.has(root) ? [] : [root];
    while (trail.length) {
      const node = trail.at(-1);
      seen.add(node);
      const edge = exits.get(node)?.shift();
      if (!edge) {
        finished.add(trail.pop());
        continue;
      }
      edge.upward = seen.has(edge.to) && !finished.has(edge.to);
      [edge.top, edge.bottom] = edge.upward ? [edge.to, node] : [node, edge.to];
      if (!seen.has(edge.to)) trail.push(edge.to);
    }
  }
  return [...finished].reverse();
}

function assignLayers(sorted, links) {
  const entries = new Map();
  for (const edge of links) listAt(entries, edge.bottom).push(edge.top);
  for (const node of sorted) {
    node.layer = listAt(entries, node).reduce((layer, top) => Math.max(layer, top.layer + 2), 0);
  }
}

function fillLayers(nodes, links) {
  const layers = [];
  const add = (item) => (layers[item.layer] ??= []).push(item);
  nodes.forEach(add);
  for (const edge of links.toSorted((a, b) => a.upward - b.upward)) {
    const labelLayer = edge.upward ? edge.bottom.layer - 1 : edge.top.layer + 1;
    edge.places = [edge.top];
    for (let layer = edge.top.layer + 1; layer < edge.bottom.layer; layer++) {
      const size = layer === labelLayer ? place(edge.width, edge.height) : place(0, 0);
      const lane = { ...size, layer, edge };
      if (layer === labelLayer) edge.labelPlace = lane;
      edge.places.push(lane);
      add(lane);
    }
    edge.places.push(edge.bottom);
    edge.places.slice(1).forEach((lower, index) => {
      edge.places[index].below.push(lower);
      lower.above.push(edge.places[index]);
    });
  }
  return layers;
}

/** Sorts each layer by where its neighbours are, from several starts, and keeps the best order. */
function untangle(layers) {
  const renumber = (layer) => layer.forEach((item, index) => (item.order = index));
  const sortBy = (layer, pull) => {
    for (const item of layer) item.pull = pull(item);
    renumber(layer.sort((a, b) => a.pull - b.pull));
  };
  const sweeps = SWEEPS * Math.ceil(EFFORT / SWEEPS / layers.flat().length);
  let seed = 1;
  let best = { count: Infinity };
  layers.forEach(renumber);
  for (let sweep = 1; sweep <= sweeps && best.count > 0; sweep++) {
    const side = sweep % 2 ? "above" : "below";
    for (const layer of sweep % 2 ? layers : layers.toReversed()) {
      sortBy(layer, (item) => mean(item[side].map((other) => other.order)) ?? item.order);
    }
    const count = layers.reduce((sum, layer) => sum + crossingsBelow(layer), 0);
    if (count < best.count) best = { count, layers: layers.map((layer) => [...layer]) };
    if (sweep % SWEEPS === 0) {
      // A shuffle that is the same each time the page is opened.
      for (const layer of layers) sortBy(layer, () => (seed = (seed * 48271) % 2147483647));
    }
  }
  Object.assign(layers, best.layers).forEach(renumber);
}

function mean(numbers) {
  return numbers.length ? numbers.reduce((a, b) => a + b) / numbers.length : undefined;
}

function crossingsBelow(layer) {
  const ends = [];
  let count = 0;
  for (const item of layer) {
    for (const end of item.below.map((it) => it.order).sort((a, b) => a - b)) {
      const index = countUpTo(ends, end);
      count += ends.length - index;
      ends.splice(index, 0, end);
    }
  }
  return count;
}

function spreadAcross(layers) {
  const items = layers.flat();
  const sweeps = Math.max(SWEEPS, Math.min(400, (20 * EFFORT) / items.length));
  for (let sweep = 0; sweep < sweeps; sweep++) {
    // At first all neighbours pull. Then the near ones pull hardest, which lines things up.
    const slack = 1000 * 0.0001 ** (sweep / sweeps);
    for (const layer of sweep % 2 ? layers.toReversed() : layers) settle(layer, slack);
  }
  const start = items.reduce((least, item) => Math.min(least, item.x - item.left), Infinity);
  for (const item of items) item.x -= start;
  return items.reduce((most, item) => Math.max(most, item.x + item.right), 0);
}

/** Moves each place as near to its neighbours as it can get. Those that collide move as one. */
function settle(layer, slack) {
  const blocks = [];
  let offset = 0;
  for (const item of layer) {
    item.offset = offset + item.left;
    offset = item.offset + item.right + GAP.across;
    const block = { items: [item], weight: 1e-9, sum: 1e-9 * (item.x - item.offset) };
    for (const other of [...item.above, ...item.below]) {
      const weight = tension(item, other) / Math.max(slack, Math.abs(item.x - other.x));
      block.weight += weight;
      block.sum += weight * (other.x - item.offset);
    }
    while (blocks.length && shift(blocks.at(-1)) > shift(block)) {
      const before = blocks.pop();
      block.items = before.items.concat(block.items);
      block.weight += before.weight;
      block.sum += before.sum;
    }
    blocks.push(block);
  }
  for (const block of blocks) for (const item of block.items) item.x = shift(block) + item.offset;
}

const shift = (block) => block.sum / block.weight;

/** Long edges want to be straight. The way back, and a node with many edges, pull less. */
function tension(item, other) {
  if (item.edge && other.edge) return 4;
  const [lane, node] = item.edge ? [item, other] : [other, item];
  const fan = (lane.layer > node.layer ? node.below : node.above).length;
  return (lane.edge.upward ? 0.1 : 1) / Math.sqrt(fan);
}

/** The further that edges run sideways below a layer, the more room they get to curve in. */
function spreadDown(layers) {
  let top = 0;
  for (const layer of layers) {
    const tall = layer.reduce((most, item) => Math.max(most, item.tall), 0);
    for (const item of layer) Object.assign(item, { y: top + tall / 2, reach: tall / 2 });
    const runs = layer.flatMap((item) => item.below.map((other) => Math.abs(item.x - other.x)));
    top += tall + Math.min(GAP.mostDown, GAP.down + Math.max(0, ...runs) / 7);
  }
  return top - GAP.down;
}
