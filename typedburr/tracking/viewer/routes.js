// The curves of the edges, through the places that the layout has given them.

const PORT = { pitch: 14, inset: 16 };
const ARROW = 7;
const CORNER = 14;

function routeAll(layers, nodes, links) {
  for (const node of nodes) {
    attach(node, "below", layers[node.layer]);
    attach(node, "above", layers[node.layer]);
    routeLoops(node);
  }
  links.forEach(route);
}

/** Gives each edge on one side of `node` its end there: the points from the node outwards. */
function attach(node, side, layer) {
  const sign = side === "below" ? 1 : -1;
  const lanes = node[side].toSorted((a, b) => a.x - b.x);
  const flanks = [-1, 1].map((way) => lanes.filter((lane) => reachesFlank(lane, node, way, layer)));
  flanks[0].reverse();
  for (const flank of flanks) {
    flank.forEach((lane, rank) => {
      const way = Math.sign(lane.x - node.x);
      const y = node.y + sign * 0.3 * node.height * (1 - rank / flank.length);
      lane.edge[side] = [
        { x: node.x + (way * node.width) / 2, y, level: true },
        { x: lane.x - way * CORNER, y, level: true },
        { x: lane.x, y: y + sign * CORNER },
      ];
    });
  }
  const others = lanes.filter((lane) => !flanks.flat().includes(lane));
  ports(node, others).forEach((x, index) => {
    const { edge } = others[index];
    const rim = node.y + (sign * node.height) / 2;
    const hasArrow = edge.to === node;
    edge[side] = [
      { x, y: rim },
      { x, y: node.y + sign * (node.reach + ARROW * hasArrow) },
    ];
  });
}

/** An edge that leads back meets the side of a node, if nothing lies between them. */
function reachesFlank(lane, node, way, layer) {
  const next = layer[node.order + way];
  const clear = !next || way * (next.x - lane.x) > (way > 0 ? next.left : next.right) + ARROW;
  const outside = way * (lane.x - node.x) > node.width / 2 + CORNER + ARROW;
  return lane.edge.upward && clear && outside && !(way > 0 && node.loops.length);
}

/** A point on the node's rim for each lane: towards the lane, in order, and apart. */
function ports(node, lanes) {
  const half = Math.max(0, node.width / 2 - PORT.inset);
  const pitch = Math.min(PORT.pitch, (2 * half) / lanes.length);
  const points = lanes.map((lane) => node.x + half * Math.tanh((lane.x - node.x) / (2 * half + 1)));
  for (let i = 1; i < points.length; i++) points[i] = Math.max(points[i], points[i - 1] + pitch);
  return points.map((x, i) => Math.min(x, node.x + half - pitch * (points.length - 1 - i)));
}

/** Straight through each layer, and curved between them. */
function route(edge) {
  const through = edge.places
    .slice(1, -1)
    .filter((lane) => lane.reach > 0 || edge.places.length > 3)
    .flatMap(({ x, y, reach }) => [
      { x, y: y - reach },
      { x, y: y + reach },
    ]);
  const points = [...edge.below, ...through, ...edge.above.toReversed()];
  if (edge.upward) points.reverse();
  const curves = points.slice(1).map((to, index) => {
    const from = points[index];
    const handle = ({ x, y, level }) =>
      level ? [(from.x + to.x) / 2, y] : [x, (from.y + to.y) / 2];
    return `C${handle(from)} ${handle(to)} ${to.x},${to.y}`;
  });
  edge.path = `M${points[0].x},${points[0].y} ${curves.join(" ")}`;
  edge.x = edge.labelPlace.x;
  edge.y = edge.labelPlace.y;
}

function routeLoops(node) {
  const side = node.x + node.width / 2;
  let far = side;
  node.loops.forEach((edge, index) => {
    const rise = 9 + 7 * index;
    far += LOOP_REACH;
    const turn = `H${far - rise} a${rise},${rise} 0 0 0 0,${-2 * rise}`;
    edge.path = `M${side},${node.y + rise} ${turn} H${side}`;
  });
  for (const edge of node.loops) {
    Object.assign(edge, { x: far + LOOP_GAP + edge.width / 2, y: node.y });
    far += LOOP_GAP + edge.width;
  }
}
