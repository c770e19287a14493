// The corpus in two dimensions, beside a list of some of it.
import { previewer } from "./card.js";
import { classColours, colouring, numberedColour } from "./colours.js";
import { counted, h, whole } from "./dom.js";
import { columnOf, fieldTitle, metaKeys, metaValue } from "./fields.js";
import { filterForm } from "./filter_form.js";
import { chosenGroups, groupChooser, groupList } from "./groups.js";
import { askInTime, kernelForm } from "./kernel_form.js";
import { extent, hasLargeGraphs } from "./sampling.js";
import { framed, isInside, newCamera, scatter } from "./scatter.js";
import { empty, warningNote } from "./widgets.js";

const SIZES = [200, 1000, 5000, 20_000, 100_000].map((size) => [size, whole(size)]);

const usualSize = (corpus) => hasLargeGraphs(corpus) ? 200 : 5000;

/** The class, the metadata fields that hold numbers or texts that recur, and the sizes. */
function colourFields({ corpus, examples }) {
  const keys = metaKeys(examples).filter((key) => {
    const values = examples.map((graph) => metaValue(graph, key) ?? []).flat();
    return values.every((value) => typeof value === "number") ||
      new Set(values).size <= values.length / 2;
  });
  const classes = corpus.class_count ? ["class"] : [];
  return [...classes, ...keys.map((key) => `meta.${key}`), "vertices", "edges"];
}

async function colourBy(page, { ids, classes }) {
  const { corpus, signal, state: { filter, colour: field = colourFields(page)[0] } } = page;
  if (field === "class") return colouring(classes, classColours(corpus));
  return colouring(await columnOf(corpus, ids, field, filter, signal));
}

function selection({ ids, kernel }, placed, box) {
  const rows = ids.filter((_, i) => isInside(placed[i], box)).map((id) => ({ id }));
  const title = `${counted(rows.length, "graph")} selected`;
  return { rows, kernel, title, lead: "Drag on the map to select others." };
}

async function results(page, camera) {
  const { corpus, state: { kernel, filter, box, show, size = usualSize(corpus) } } = page;
  const landmarks = hasLargeGraphs(corpus) ? 8 : undefined;
  const reply = await askInTime(page, "embedding", {
    kernel,
    filter,
    limit: size,
    landmarks,
    method: "neighbours",
  });
  if (!reply.considered) return empty("Nothing to show", "No graph passes the filter.");
  const { ids } = reply, placed = framed(reply.points), preview = previewer(page, reply.kernel);
  const { colours, key } = await colourBy(page, reply), groups = await chosenGroups(page, filter);
  const listed = groups ?? (box && selection(reply, placed, box));

  const rows = new Map(groups?.rows.map((row) => [row.id, row])), byCluster = show === "clusters";
  const colourOf = (id, i) => {
    if (groups && !rows.has(id)) return null;
    return byCluster ? numberedColour(rows.get(id).group - 1) : colours[i];
  };
  const { plot, tools } = scatter({
    placed,
    camera,
    colours: ids.map(colourOf),
    box: groups ? undefined : box,
    overlay: preview.element,
    point: (i) => preview.show(i < 0 ? [] : [ids[i]]),
    open: (i) => location.hash = page.link("search", { query: ids[i] }),
    select: (to) => page.set({ box: to, show: undefined }),
  });
  const caption = h("div.toolbar", h("h2", extent(reply)), !byCluster && key);
  const hint = empty("Drag on the map to select", "The graphs there are listed here.");
  return [
    warningNote(reply.warnings),
    h(
      "div.atlas",
      h("div.stacked", caption, plot, tools),
      h(
        "div.stacked",
        groupChooser(page, "Selection"),
        listed ? groupList(page, listed, "where") : hint,
      ),
    ),
  ];
}

export function mapView(page) {
  const camera = newCamera(), fields = colourFields(page);
  return page.workbench("Map", "Alike graphs lie together. The axes and the gaps have no unit.", [
    page.option("Colour by", "colour", fields.map((each) => [each, fieldTitle(each)]), fields[0]),
    kernelForm(page),
    page.option("Most graphs", "size", SIZES, usualSize(page.corpus)),
    filterForm(page),
  ], () => results(page, camera));
}
