// Shows the page that the address names, and keeps it up to date.
// A page has an `element`, `open`, `refresh` with the `pause` between two, and perhaps `onKey`.

const SPELL = 100;
let page = null;

/** `trail` has the pages above this one, as pairs of a name and an address. */
function drawHeader(trail, name, { status, facts, totals = [] }) {
  document.title = [name, ...trail.map(([above]) => above)].join(" · ");
  const above = trail.map(([text, href]) => html(href ? "a.above" : "span.above", { href: href || null }, text));
  const title = html("h1", {}, above, html("span", {}, name), status && pill(status));
  refill(byId("identity"), title, html("p", {}, facts));
  refill(byId("totals"), figures(totals));
}

function complain(error) {
  byId("trouble").hidden = !error;
  refill(byId("trouble"), error?.message);
}

async function route() {
  const [path, search] = location.hash.slice(2).split("?");
  const [kind, id, ...place] = path.split("/");
  const { project, ...query } = Object.fromEntries(new URLSearchParams(search));
  const run = kind === "run" ? id : source.first;
  const name = run ? `run ${run}` : kind === "runs" ? `runs ${project}` : "projects";
  if (page?.name !== name) {
    page = run ? new RunPage(run) : kind === "runs" ? new RunsPage(project) : new ProjectsPage();
    page.name = name;
    byId("main").replaceChildren(page.element);
  }
  const opened = page;
  await opened.open(place, query);
  opened.isOpen = true;
  complain(null);
}

/** It waits in short spells, since the reader may go on to a page with a shorter pause. */
async function keepUp() {
  for (;;) {
    for (let waited = 0; waited < page.pause; waited += SPELL) {
      await new Promise((wake) => setTimeout(wake, SPELL));
    }
    try {
      if (!document.hidden) await (page.isOpen ? page.refresh() : route());
      complain(null);
    } catch (error) {
      complain(error);
    }
  }
}

document.onkeydown = (event) => {
  const isTyping = event.target.matches("input, select");
  const act = !(isTyping || event.ctrlKey || event.metaKey || event.altKey) && page?.onKey?.(event);
  if (!act) return;
  event.preventDefault();
  act();
};

const theme = new Remembered("theme");
document.documentElement.style.colorScheme = theme.get("scheme") ?? "";
byId("theme").onclick = () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  theme.set("scheme", (theme.get("scheme") ?? system) === "dark" ? "light" : "dark");
  document.documentElement.style.colorScheme = theme.get("scheme");
};

onunhandledrejection = ({ reason }) => complain(reason);
openSource().then(async () => {
  onhashchange = () => route().catch(complain);
  await onhashchange();
  if (source.isLive) keepUp();
});
