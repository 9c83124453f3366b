// Where the page's questions go: to the server, or to the answers that the file has in it.
// questions.py says what they are. Nothing else in the page knows which source it has.

class Server {
  isLive = true;

  has() {
    return true;
  }

  async ask(question, about = {}) {
    const query = new URLSearchParams(location.search); // which has the token
    query.set("about", JSON.stringify(about));
    const response = await fetch(`api/${question}?${query}`).catch(() => {
      throw new Error("The server does not answer.");
    });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }
}

/** Reads what export.py writes. */
class SavedFile {
  isLive = false;

  constructor({ first, runs, containers }) {
    Object.assign(this, { first, runs, containers });
  }

  has(run) {
    return Object.hasOwn(this.runs, run);
  }

  async ask(question, about) {
    if (!this.has(about.run)) throw new Error("That run is not in this file.");
    return this[question](this.runs[about.run], about);
  }

  run = (run) => run.summary;
  rows = (run, { start, stop }) => run.entries.slice(start, stop).map(({ row }) => row);
  entry = (run, { entry }) => run.entries[entry];
  graph = (run, { graph }) => run.graphs[graph];
  relatives = (run, { entry, start, stop }) => run.relatives[entry].slice(start, stop);

  parts(run, { at, start, stop }) {
    const container = this.containerAt(run, at);
    const length = Math.max(0, Math.min(stop, this.containers[container].size) - start);
    return Array.from({ length }, (_, offset) => this.rowOf(container, start + offset));
  }

  next(run, { after, action, step }) {
    const isTrouble = (row) => row.status === "failed" || row.retries > 0;
    const fits = (row) => row.step !== null && (action ? row.title === action : isTrouble(row));
    const rows = run.entries.map(({ row }) => row);
    if (step !== undefined) return rows.findLast((row) => row.step === step)?.entry ?? null;
    return (rows.slice(after + 1).find(fits) ?? rows.find(fits))?.entry ?? null;
  }

  search(run, { text, start, limit }) {
    const sought = text.toLowerCase();
    const hits = [];
    for (const { row, texts } of run.entries.slice(start)) {
      const found = texts.find((each) => each.toLowerCase().includes(sought));
      if (found === undefined) continue;
      if (hits.length === limit) return { hits, rest: row.entry };
      hits.push({ row, text: found });
    }
    return { hits, rest: null };
  }

  containerAt(run, [entry, section, ...path]) {
    const root = run.entries[entry].inside[section];
    return path.reduce((container, index) => this.rowOf(container, index).inside, root);
  }

  /** A container is made of rows of its own, and of stretches of the one that it replaced. */
  rowOf(container, index) {
    for (;;) {
      const { base, pieces } = this.containers[container];
      for (const { rows, start, length = rows.length } of pieces) {
        if (index < length) {
          if (rows) return rows[index];
          index += start;
          break;
        }
        index -= length;
      }
      container = base;
    }
  }
}

let source = null;

/** page.py has compressed a record that is a string. */
async function openSource() {
  let saved = JSON.parse(byId("record").textContent);
  if (typeof saved === "string") {
    const text = atob(saved);
    const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    saved = await new Response(stream).json();
  }
  source = saved ? new SavedFile(saved) : new Server();
}
