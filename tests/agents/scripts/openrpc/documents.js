import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import schemas from "@json-schema-tools/meta-schema";
import openrpc from "@open-rpc/meta-schema";
import Ajv from "ajv";
import ts from "typescript";

import { checkCall, checkNotification, description, resolve, tree } from "./description.js";

test("the description fits OpenRPC's meta-schema", () => {
  const ajv = new Ajv({ strict: false, validateSchema: false, validateFormats: false });
  // It names the schema of schemas with and without a closing slash.
  const { $id, ...unnamed } = schemas.jsonSchema;
  ajv.addSchema(unnamed, $id).addSchema({ ...unnamed }, $id.slice(0, -1));
  const validate = ajv.compile(openrpc.openrpcDocument);
  assert.ok(validate(description), ajv.errorsText(validate.errors));
  assert.ok(!validate({ ...description, methods: [{ name: "no parameters" }] }));
});

test("the recorded conversations fit it, and show every method", () => {
  const folder = new URL("tests/fixtures/wire/", tree);
  const succeeded = new Set();
  for (const file of readdirSync(folder)) {
    const requests = new Map();
    for (const line of readFileSync(new URL(file, folder), "utf8").trim().split("\n")) {
      const message = JSON.parse(line);
      if (!("id" in message)) checkNotification(message);
      else if (message.method) requests.set(message.id, message);
      else checkCall(requests.get(message.id) ?? {}, message);
      if (message.result) succeeded.add(requests.get(message.id).method);
    }
  }
  assert.deepEqual(description.methods.map(({ name }) => name).filter((name) => !succeeded.has(name)), []);
});

test("a wrong message does not", () => {
  const fitting = { run: "r1", stream: "stdout", data: { base64: "/w==" } };
  checkNotification({ method: "run.output", params: fitting });
  for (const wrong of [{ stream: "stdin" }, { data: 1 }, { run: undefined }, { more: true }]) {
    assert.throws(() => checkNotification({ method: "run.output", params: { ...fitting, ...wrong } }));
  }
});

/** The names of fields and the values of enumerations, all the way down. */
function outlineOfSchema(reference) {
  const schema = resolve(reference.allOf?.[0] ?? reference);
  if (schema.enum) return schema.enum.toSorted();
  if (schema.items) return [outlineOfSchema(schema.items)];
  if (!schema.properties) return null;
  return Object.fromEntries(Object.entries(schema.properties).map(([k, v]) => [k, outlineOfSchema(v)]));
}

function outlineOfType(checker, optional) {
  const type = checker.getNonNullableType(optional);
  const members = type.isUnion() ? type.types : [type];
  if (members.every((member) => member.isStringLiteral())) return members.map(({ value }) => value).sort();
  if (checker.isArrayType(type)) return [outlineOfType(checker, checker.getTypeArguments(type)[0])];
  if (!(type.flags & ts.TypeFlags.Object) || type.symbol.name === "Buffer") return null;
  const outline = (field) => [field.name, outlineOfType(checker, checker.getTypeOfSymbol(field))];
  return Object.fromEntries(type.getProperties().map(outline));
}

test("the TypeScript package's types agree with it", () => {
  const index = fileURLToPath(new URL("client/typescript/src/index.ts", tree));
  const typeRoots = [fileURLToPath(new URL("node_modules/@types", tree))];
  const program = ts.createProgram([index], { strict: true, types: ["node"], typeRoots });
  const checker = program.getTypeChecker();
  const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(index)));
  const outline = (symbol) => outlineOfType(checker, checker.getDeclaredTypeOfSymbol(symbol));
  const { schemas: described } = description.components;
  const shared = exported.filter(({ name }) => name in described && name !== "SessionOptions");
  assert.ok(shared.length > 25);
  for (const symbol of shared) assert.deepEqual(outline(symbol), outlineOfSchema(described[symbol.name]));
  const codes = outline(exported.find(({ name }) => name === "ErrorCode"));
  assert.deepEqual(outlineOfSchema(described.Error).data.name.filter((name) => !codes.includes(name)), []);
});
