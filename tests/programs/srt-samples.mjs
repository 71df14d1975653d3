// srt-samples.mjs PACKAGE FOLDER
// Writes settings for the sandbox-runtime in PACKAGE: key-*.json for each key of its schema, and
// example-*.json for each whole example of its README.
import { readFileSync, writeFileSync } from "node:fs";
import process from "node:process";

const [installed, folder] = process.argv.slice(2);
const { SandboxRuntimeConfigSchema: schema } = await import(`${installed}/dist/index.js`);

function bare(type) {
  const inner = type._def.innerType ?? type._def.schema ?? type._def.in;
  return inner ? bare(inner) : type;
}

function sample(type) {
  const { typeName, values, value } = bare(type)._def;
  const plain = { ZodArray: [], ZodBoolean: false, ZodNumber: 1, ZodString: "x", ZodLiteral: value };
  return plain[typeName] ?? values?.[0] ?? {};
}

function write(name, change) {
  const settings = {
    network: { allowedDomains: [], deniedDomains: [] },
    filesystem: { denyRead: [], allowWrite: [], denyWrite: [] },
    credentials: {},
  };
  change(settings);
  writeFileSync(`${folder}/${name}.json`, JSON.stringify(settings));
}

for (const [key, type] of Object.entries(bare(schema).shape)) {
  if (!["network", "filesystem", "credentials"].includes(key)) {
    write(`key-${key}`, (settings) => (settings[key] = sample(type)));
    continue;
  }
  for (const [inner, innerType] of Object.entries(bare(type).shape)) {
    write(`key-${key}.${inner}`, (settings) => (settings[key][inner] = sample(innerType)));
  }
}

for (const block of readFileSync(`${installed}/README.md`, "utf8").matchAll(/^```json\n(.*?)^```/gms)) {
  const example = JSON.parse(block[1]);
  if (example.mcpServers) continue;
  // Some show only the keys that they are about.
  write(`example-${block.index}`, (settings) => {
    for (const [key, value] of Object.entries(example)) {
      settings[key] = key in settings ? { ...settings[key], ...value } : value;
    }
  });
}
