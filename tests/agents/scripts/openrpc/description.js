// protocol/openrpc.json, as checks of messages.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import Ajv from "ajv";

export const tree = new URL("../../../../", import.meta.url);
const text = readFileSync(new URL("protocol/openrpc.json", tree), "utf8");
export const description = JSON.parse(text);

// Clients must allow for new fields. Here a field that is not described is a mistake.
const closed = JSON.parse(text.replaceAll('"#/', '"sbx#/'), (_, value) =>
  value?.type === "object" && value.properties ? { ...value, additionalProperties: false } : value);
const ajv = new Ajv({ allowUnionTypes: true, keywords: ["components"], inlineRefs: false });
ajv.addSchema({ components: closed.components }, "sbx");
const validators = new Map();

function check(name, schema, value) {
  if (!validators.has(name)) validators.set(name, ajv.compile(schema));
  const validate = validators.get(name);
  assert.ok(validate(value), `${name}: ${ajv.errorsText(validate.errors)} in ${JSON.stringify(value)}`);
}

export function resolve(part) {
  return part.$ref ? part.$ref.split("/").slice(1).reduce((at, key) => at[key], closed) : part;
}

function named(list, name) {
  return list.find((entry) => entry.name === name) ?? assert.fail(`${name} is not described`);
}

/** A request that failed may be wrong on purpose, so only its error is checked. */
export function checkCall({ method, params }, { result, error }) {
  if (error) return check("error", { $ref: "sbx#/components/schemas/Error" }, error);
  const described = named(closed.methods, method);
  const all = described.params.map(resolve);
  const properties = Object.fromEntries(all.map(({ name, schema }) => [name, schema]));
  const required = all.filter((one) => one.required).map(({ name }) => name);
  check(`${method} params`, { type: "object", properties, required, additionalProperties: false }, params);
  check(`${method} result`, described.result.schema, result);
}

export function checkNotification({ method, params }) {
  check(method, named(closed["x-notifications"], method).schema, params);
}
