// The API's reference, from its OpenAPI document.
import { get } from "./api.js";
import { curlOf } from "./curl.js";
import { h } from "./dom.js";
import { row, table } from "./widgets.js";

const METHODS = ["get", "post", "put", "patch", "delete"];

/** Text in which `this` is code. */
const prose = (text = "") => text.split("`").map((part, i) => i % 2 ? h("code", part) : part);

class Reference {
  constructor(spec) {
    this.spec = spec;
  }

  follow = (node) =>
    node?.$ref
      ? {
        ...this.follow(node.$ref.split("/").slice(1).reduce((at, key) => at[key], this.spec)),
        ...node,
        $ref: null,
      }
      : node;

  typeOf = (schema = {}) => {
    if (schema.$ref) return schema.$ref.split("/").at(-1);
    const choices = schema.enum ?? ("const" in schema && [schema.const]);
    if (choices) return choices.map((choice) => JSON.stringify(choice)).join(" | ");
    if (schema.items) return `[${this.typeOf(schema.items)}]`;
    return ((schema.anyOf ?? schema.oneOf)?.map(this.typeOf) ?? [schema.type ?? "any"].flat()).join(
      " | ",
    );
  };

  rowOf(name, schema, isRequired, description) {
    const { default: usual, description: own } = this.follow(schema) ?? {};
    const notes = [
      isRequired && "Required.",
      description ?? own,
      usual !== undefined && `Default \`${JSON.stringify(usual)}\`.`,
    ];
    return row([
      h("code", name),
      h("code.muted", this.typeOf(schema)),
      prose(notes.filter(Boolean).join(" ")),
    ]);
  }

  membersOf = (schema, isSent = false) => {
    const { properties = {}, required = [], allOf = [] } = this.follow(schema) ?? {};
    const own = Object.entries(properties).map(([name, each]) =>
      this.rowOf(name, each, isSent && required.includes(name))
    );
    return [...allOf.flatMap((part) => this.membersOf(part, isSent)), ...own];
  };

  operation(path, method, { summary, description, parameters = [], requestBody, responses }) {
    const listing = (title, rows) => rows.length > 0 && table([title, "Type", ""], rows);
    const body = this.follow(requestBody)?.content["application/json"];
    const options = parameters.map(this.follow).filter((each) => each.in === "query");
    const replies = Object.entries(responses).filter(([status]) => status !== "default").map(
      ([status, given]) => {
        const { description, content } = this.follow(given);
        return [
          h("p", h("b", status), " ", prose(description)),
          listing("Reply", this.membersOf(content?.["application/json"]?.schema)),
        ];
      },
    );
    const example = {
      method: method.toUpperCase(),
      path: "." + path.replace(/{(\w+)}/g, (_, name) => name.toUpperCase()),
      body: body?.example,
    };
    return h(
      "details.panel",
      h("summary", h("span.tag", example.method), h("code", path), h("span.muted", summary)),
      h(
        "div",
        description && h("p", prose(description)),
        h("pre.command", curlOf(example)),
        listing(
          "Option",
          options.map((each) =>
            this.rowOf(`?${each.name}`, each.schema, each.required, each.description)
          ),
        ),
        listing("Body", this.membersOf(body?.schema, true)),
        replies,
      ),
    );
  }

  object(name, schema) {
    const members = this.membersOf(schema, true);
    return h(
      "details.panel",
      h("summary", h("code", name)),
      h(
        "div",
        h("p", prose(schema.description)),
        members.length
          ? table(["Member", "Type", ""], members)
          : h("code.muted", this.typeOf(schema)),
      ),
    );
  }
}

export async function referenceView(page) {
  const spec = await page.ask(get("openapi.json")), reference = new Reference(spec);
  const operations = Object.entries(spec.paths).flatMap(([path, item]) =>
    METHODS.filter((method) => item[method]).map((method) => [path, method, item[method]])
  );
  const sections = [...Map.groupBy(operations, ([, , { tags }]) => tags[0])].map((
    [tag, members],
  ) => [
    h("h2", tag[0].toUpperCase() + tag.slice(1)),
    members.map((each) => reference.operation(...each)),
  ]);
  const objects = Object.entries(spec.components.schemas).filter(([name]) =>
    !name.endsWith("Request")
  );
  return h(
    "div.reference",
    h("h1", "API reference"),
    h(
      "p.muted",
      prose(spec.info.description),
      " This page is made from ",
      h("a", { href: "openapi.json" }, "openapi.json"),
      ".",
    ),
    sections,
    h("h2", "Objects"),
    objects.map((each) => reference.object(...each)),
  );
}
