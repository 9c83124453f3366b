// Joins the parts, and moves them all to the current entry.

const run = JSON.parse(byId("run").textContent);
const { entries } = run;
const lastInputs = new Map();
entries.forEach((entry, index) => {
  // The record leaves out what is empty, and an input that is the same as before.
  const empty = { inputs: {}, retries: [], spans: [], children: [] };
  Object.assign(entry, { ...empty, ...entry, index, graph: run.graphs[entry.graph] });
  for (const [name, data] of Object.entries(entry.inputs)) {
    if (data?.[KIND] !== "again") lastInputs.set(name, data);
    entry.inputs[name] = lastInputs.get(name) ?? null;
  }
});

const timeline = new Timeline(entries, go);
const details = new Details(run, new States(entries), go);
const pictures = new Map();
let current = 0;

function go(index) {
  current = Math.max(0, Math.min(entries.length - 1, index));
  const entry = entries[current];
  if (!pictures.has(entry.graph)) {
    pictures.set(entry.graph, new GraphView(entry.graph, entries, goToNextOf));
  }
  const picture = pictures.get(entry.graph);
  if (!picture.element.isConnected) byId("graph").replaceChildren(picture.element);
  picture.show(entry);
  timeline.show(entry);
  details.show(entry);
}

/** Goes to the first of the sorted `indexes` after the current one, or else round to the first. */
function goToNextOf(indexes) {
  if (indexes.length) go(indexes[countUpTo(indexes, current) % indexes.length]);
}

const indexesWhere = (test) => entries.filter(test).map((entry) => entry.index);

const KEYS = new Map([
  ...each("ArrowDown ArrowRight j", () => go(current + 1)),
  ...each("ArrowUp ArrowLeft k", () => go(current - 1)),
  ["PageDown", () => go(current + timeline.rowsInSight)],
  ["PageUp", () => go(current - timeline.rowsInSight)],
  ["Home", () => go(0)],
  ["End", () => go(entries.length)],
  ["e", () => goToNextOf(indexesWhere((entry) => entry.error || entry.retries.length))],
  ["s", () => goToNextOf(indexesWhere((entry) => entry.duration === timeline.longest))],
]);

document.onkeydown = (event) => {
  if (KEYS.has(event.key) && !(event.ctrlKey || event.metaKey || event.altKey)) {
    event.preventDefault();
    KEYS.get(event.key)();
  }
};

byId("fit").onclick = ({ target }) => {
  target.ariaPressed = byId("graph").classList.toggle("fitted");
  go(current);
};

byId("theme").onclick = () => {
  const { style } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || system) === "dark" ? "light" : "dark";
};

function drawHeader() {
  document.title = `${run.app_id} · ${run.project}`;
  const origins = run.parents.map(({ relation, app_id, sequence_id, command }) => {
    const step = sequence_id === null ? "" : ` at step ${sequence_id}`;
    return html(
      "span",
      {},
      `${relation} of ${app_id}${step}`,
      command && copyButton(command, "Copy command"),
    );
  });
  const partition = run.partition_key && html("span", {}, `partition ${run.partition_key}`);
  fill(byId("identity"), {}, [
    html(
      "h1",
      {},
      html("span.project", {}, run.project),
      html("span", {}, run.app_id),
      pill(run.status),
    ),
    html("p", {}, html("span", {}, moment(run.started)), partition, origins),
  ]);
  const failures = indexesWhere((entry) => entry.status === "failed").length;
  const totals = [
    ["Steps", number(run.steps)],
    ["Failed", failures > 0 && number(failures)],
    ["Time in steps", duration(run.seconds)],
  ];
  fill(byId("totals"), {}, figures(totals));
}

drawHeader();
go(entries.length);
