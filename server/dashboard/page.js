// A view's address, #/VIEW?corpus=NAME&..., and the frame that redraws its results when that changes.
import { call } from "./api.js";
import { h, refill } from "./dom.js";
import { field, problemNote, select } from "./widgets.js";

/** Text goes in the address as it is, and any other value as JSON under KEY.json. */
export function address(view, state) {
  const pairs = Object.entries(state).filter(([, value]) => value !== undefined).map((
    [key, value],
  ) => typeof value === "string" ? [key, value] : [`${key}.json`, JSON.stringify(value)]);
  return `#/${view}${pairs.length ? "?" : ""}${new URLSearchParams(pairs)}`;
}

/** Shows a view afresh, even if it is the present one. */
export function goTo(hash) {
  history.pushState(null, "", hash);
  dispatchEvent(new Event("hashchange"));
}

export function currentAddress() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  const pairs = [...new URLSearchParams(query)].map(([key, value]) =>
    key.endsWith(".json") ? [key.slice(0, -".json".length), JSON.parse(value)] : [key, value]
  );
  return { view, state: Object.fromEntries(pairs) };
}

export class Page {
  /** What "Copy as curl" shows. */
  request;
  /** The corpus's first graphs, which show what fields it has. */
  examples = [];
  #round = new AbortController();
  #replies = new Map();
  #redraw;

  /** `state` is what the address says, and the signal `left` aborts when the view is left. */
  constructor({ view, state, left, corpora, corpus, kernels }) {
    this.view = view;
    this.state = state;
    this.left = left;
    this.corpora = corpora;
    this.corpus = corpus;
    this.kernels = kernels;

    this.left.addEventListener("abort", () => this.#round.abort());
  }

  /** Aborts when the results under way are no longer wanted, which stops the server's work too. */
  get signal() {
    return this.#round.signal;
  }

  /** The address of another view of this corpus, with the same kernel. */
  link(view, state) {
    return address(view, { corpus: this.corpus?.name, ...state, kernel: this.state.kernel });
  }

  /** Changes the address alone. */
  note(changes) {
    Object.assign(this.state, changes);
    history.replaceState(null, "", address(this.view, this.state));
  }

  set(changes) {
    Object.assign(this.state, changes);
    history.pushState(null, "", address(this.view, this.state));
    dispatchEvent(new Event("address"));
    this.#redraw();
  }

  /** Makes one of the view's main requests, unless the last one to that path was the same. */
  async ask(request, signal = this.signal) {
    this.request = request;
    const body = JSON.stringify(request.body), last = this.#replies.get(request.path);
    if (body && last?.body === body) return last.reply;
    const reply = await call(request, signal);
    if (body) this.#replies.set(request.path, { body, reply });
    return reply;
  }

  /** A list to choose from, whose choice is kept in the address. */
  option(title, key, options, usual = options[0]) {
    return field(
      title,
      select(options, this.state[key] ?? usual, (value) => this.set({ [key]: value })),
    );
  }

  /** An area that shows what `render` gives, now and after each set(). */
  results(render) {
    const area = h("section.results");
    this.#redraw = async () => {
      this.#round.abort();
      const { signal } = this.#round = new AbortController();
      area.ariaBusy = true;
      const content = await Promise.resolve().then(render).catch(problemNote);
      if (!signal.aborted) refill(area, content).ariaBusy = false;
    };
    this.#redraw();
    return area;
  }

  workbench(title, lead, controls, render) {
    const header = h("header.title", h("h1", title), h("p.muted", lead));
    return [header, h("div.controls", controls), this.results(render)];
  }
}
