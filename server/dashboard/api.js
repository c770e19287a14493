// The public API, as this page calls it. A request is { method, path, body }.
import { h } from "./dom.js";
import { dialog, field } from "./widgets.js";

/** Relative, so that the page also works under a proxy's prefix. */
export const corpusPath = (name, ...parts) =>
  ["v1", "corpora", name, ...parts].map(encodeURIComponent).join("/");
export const modelPath = ({ corpus }, ...parts) => corpusPath(corpus.name, "models", ...parts);

export const get = (path) => ({ method: "GET", path });
export const post = (path, body) => ({ method: "POST", path, body });

/** A query string of the options that are set, in which objects are JSON. */
export function queryOf(options) {
  const pairs = Object.entries(options).filter(([, value]) => value !== undefined).map((
    [key, value],
  ) => [key, typeof value === "object" ? JSON.stringify(value) : value]);
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

export const listing = (corpus, options) =>
  get(corpusPath(corpus.name, "graphs") + queryOf(options));

/** An error with the members of an RFC 9457 problem: code, pointer, line. */
export const errorOf = (problem) => Object.assign(new Error(problem.detail), problem);

const UNREACHABLE = {
  detail: "The server cannot be reached. Check that it is running, then try again.",
};
const KEY_PROBLEMS = ["missing_key", "wrong_key", "read_only_key", "corpus_not_allowed"];

export const storedKey = () => sessionStorage.getItem("graphkin-key");
const headers = () => storedKey() ? { Authorization: `Bearer ${storedKey()}` } : {};

async function askForKey(problem) {
  const input = h("input", {
    type: "password",
    required: true,
    pattern: "[ -~]+",
    autocomplete: "off",
  });
  const reason = problem.code === "missing_key"
    ? "It is kept until this tab closes."
    : problem.detail;
  const given = await dialog(
    "This server needs a key",
    [h("p.muted", reason), field("Key", input)],
    "Continue",
  );
  if (given) sessionStorage.setItem("graphkin-key", input.value.trim());
  return given;
}

let asking; // One question serves all the requests that are waiting for a key.

/** Repeats `attempt` until it is allowed, or no other key is offered. */
async function authorized(attempt) {
  for (;;) {
    const reply = await attempt();
    if (reply.ok) return reply;
    const problem = await reply.json().catch(() => ({
      detail: `The server answered ${reply.status}.`,
    }));
    if (!KEY_PROBLEMS.includes(problem.code)) throw errorOf(problem);
    asking ??= askForKey(problem).finally(() => asking = null);
    if (!await asking) throw errorOf(problem);
  }
}

export const send = ({ method, path, body = undefined }, signal) =>
  authorized(() =>
    fetch(path, { method, signal, headers: headers(), body: JSON.stringify(body) }).catch(
      (error) => {
        throw signal?.aborted ? error : errorOf(UNREACHABLE);
      },
    )
  );

export const call = async (request, signal) => (await send(request, signal)).json();

/** Posts a file. This takes XMLHttpRequest, since fetch does not say how much has been sent. */
export async function upload(path, file, onProgress = null, signal = null) {
  const attempt = () =>
    new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      request.open("POST", path);
      for (const header of Object.entries(headers())) request.setRequestHeader(...header);
      request.upload.onprogress = ({ loaded, total }) => onProgress?.(loaded / total);
      request.onload = () => resolve(new Response(request.response, { status: request.status }));
      request.onerror = () => reject(errorOf(UNREACHABLE));
      request.onabort = () => reject(new Error("The upload was cancelled."));
      signal?.addEventListener("abort", () => request.abort());
      request.send(file);
    });
  return (await authorized(attempt)).json();
}

/** A reference is a stored graph's id, or a graph written out. */
export async function graphOf(corpus, reference, signal) {
  if (typeof reference !== "string") return reference;
  if (!/^\.\.?$/.test(reference)) {
    return call(get(corpusPath(corpus.name, "graphs", reference)), signal);
  }
  // A browser takes "." and ".." out of a path, however they are escaped.
  const { graphs: [graph] } = await call(listing(corpus, { filter: { id: reference } }), signal);
  if (!graph) throw new Error(`No graph has the id “${reference}”.`);
  return graph;
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const download = async (request, name) => save(await (await send(request)).blob(), name);
