// Takes no more of a corpus than a view needs, however large the corpus is.
import { call, listing } from "./api.js";
import { counted, whole } from "./dom.js";

/** Matching two graphs takes time with the cube of their size, so views start with fewer of these. */
export const hasLargeGraphs = (corpus) => corpus.vertices / corpus.graphs > 150;

const graphsFrom = async ({ corpus, left }, cursor, limit) =>
  (await call(listing(corpus, { cursor, limit }), left)).graphs;

export const examplesOf = (page) => graphsFrom(page, 0, hasLargeGraphs(page.corpus) ? 10 : 100);

export const randomId = async (page) =>
  (await graphsFrom(page, Math.floor(Math.random() * page.corpus.graphs), 1))[0]?.id;

/** Says whether an embedding has all the graphs or a sample. */
export const extent = ({ ids, considered }) =>
  (ids.length < considered ? `A random sample of ${whole(ids.length)} of ` : "") +
  counted(considered, "graph");
