// Scenes in which pi's file tools meet the policy.
import assert from "node:assert/strict";
import { existsSync, readFileSync, symlinkSync } from "node:fs";

import { failed, home, play, put, sbxctl, setPolicy, startPi, succeeded } from "./pi-driver.js";

const outside = process.env.OUTSIDE;
const words = ["--tools", "+grep,+find,+ls"];
const contentOf = (path) => readFileSync(path, "utf8");

function startUnasked() {
  setPolicy({ filesystem: { denyRead: ["private"] }, approvals: { mode: "non-interactive" } });
  put("private/hidden.ts", "needle classified\n");
  put("src/.open.ts", "before\nneedle public\nafter\n");
  return startPi({ words });
}

await play({
  async read() {
    const pi = await startUnasked();
    put(`${home}/.ssh/id_test`, "classified");
    symlinkSync(`${home}/.ssh/id_test`, "link");
    for (const path of ["private/hidden.ts", "~/.ssh/id_test", "link"]) {
      failed(await pi.tool("read", { path }), /\[sbx\] .*read .*denyRead/);
    }
    assert.doesNotMatch(JSON.stringify(pi.model.requests), /classified/);
    succeeded(await pi.tool("read", { path: "src/.open.ts", offset: 2, limit: 1 }), /^needle public\n/);
    failed(await pi.tool("read", { path: "missing" }), /No such file/);
    failed(await pi.tool("read", { path: "/dev/zero" }), /larger than 64 MiB/);
    for (const more of [0, 1]) {
      put("large", Buffer.alloc((64 << 20) + more, `${"x".repeat(1023)}\n`));
      const read = await pi.tool("read", { path: "large", limit: 1 });
      if (more) failed(read, /larger than 64 MiB/);
      else succeeded(read, /^x{1023}\n/);
    }
    const pixel =
      "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
    put("picture", Buffer.from(pixel, "base64"));
    succeeded(await pi.tool("read", { path: "picture" }), /image\/png/);
    assert(JSON.stringify(pi.model.requests.at(-1)).includes(pixel));
    await pi.quit();
  },

  async write() {
    const pi = await startUnasked();
    symlinkSync(outside, "link");
    for (const path of [`${outside}/new/a`, "link/a", ".pi/extensions/a.ts", "~/.pi/agent/settings.json"]) {
      failed(await pi.tool("write", { path, content: "planted" }), /\[sbx\] .*write /);
    }
    assert(![`${outside}/new`, `${outside}/a`, ".pi/extensions"].some(existsSync));
    const [path, content] = ["-a/$(touch b) 'c\"\n", "ä\0\r\n".repeat(600_000)];
    succeeded(await pi.tool("write", { path, content }));
    assert(contentOf(path) === content);
    succeeded(await pi.tool("write", { path, content: "" }));
    assert.equal(contentOf(path), "");
    await pi.quit();
  },

  async edit() {
    const pi = await startUnasked();
    const edits = [{ oldText: "needle", newText: "pin" }];
    put(`${outside}/a`, "needle");
    failed(await pi.tool("edit", { path: `${outside}/a`, edits }), /\[sbx\] .*write /);
    failed(await pi.tool("edit", { path: "private/hidden.ts", edits }), /\[sbx\] .*read /);
    assert.equal(contentOf(`${outside}/a`), "needle");
    succeeded(await pi.tool("edit", { path: "src/.open.ts", edits }));
    assert.equal(contentOf("src/.open.ts"), "before\npin public\nafter\n");
    sbxctl("undo", sbxctl("ps", "--all").runs.at(-1).run);
    assert.match(contentOf("src/.open.ts"), /needle/);
    await pi.quit();
  },

  async grep() {
    const pi = await startUnasked();
    const grep = (input) => pi.tool("grep", input);
    succeeded(await grep({ pattern: "needle" }), /^src\/\.open\.ts:2: needle public\n\[sbx\].*private/s);
    failed(await grep({ pattern: "needle", path: "private" }), /\[sbx\]/);
    failed(await grep({ pattern: "needle", path: "private/hidden.ts" }), /\[sbx\]/);
    assert.doesNotMatch(JSON.stringify(pi.model.requests), /classified/);
    const around = await grep({ pattern: "NEEDLE", path: "src/.open.ts", ignoreCase: true, context: 1 });
    assert.equal(around.text, ".open.ts-1- before\n.open.ts:2: needle public\n.open.ts-3- after");
    succeeded(await grep({ pattern: "n.edle", path: "src", literal: true }), /^No matches found$/);
    succeeded(await grep({ pattern: "needle", path: "src", glob: "*.js" }), /^No matches found$/);
    failed(await grep({ pattern: "(", path: "src" }), /regex/);
    failed(await grep({ pattern: "x", path: "missing" }), /missing/);
    put("src/many", "hay\n".repeat(50_000));
    const some = await grep({ pattern: "hay", path: "src", limit: 2 });
    succeeded(some, /^many:1: hay\nmany:2: hay\n\n\[2 matches limit reached[^\n]*$/);
    await pi.quit();
  },

  async find() {
    const pi = await startUnasked();
    put(".gitignore", "built\n");
    put("built/made.ts", "");
    put("src/deep/b.js", "");
    succeeded(await pi.tool("find", { pattern: "*.ts" }), /^src\/\.open\.ts\n+\[sbx\].*private/s);
    failed(await pi.tool("find", { pattern: "*", path: "private" }), /\[sbx\]/);
    assert.doesNotMatch(JSON.stringify(pi.model.requests), /hidden\.ts|made\.ts/);
    succeeded(await pi.tool("find", { pattern: "deep/*.{js,c}", path: "src" }), /^deep\/b\.js$/);
    succeeded(await pi.tool("find", { pattern: "dee?", path: "src" }), /^deep\/$/);
    succeeded(await pi.tool("find", { pattern: "*.c", path: "src" }), /^No files found/);
    await pi.quit();
  },

  async ls() {
    const pi = await startUnasked();
    failed(await pi.tool("ls", { path: "private" }), /\[sbx\] .*read /);
    assert.doesNotMatch(JSON.stringify(pi.model.requests), /hidden\.ts/);
    put("src/deep/b.js", "");
    succeeded(await pi.tool("ls", { path: "src" }), /^\.open\.ts\ndeep\/$/);
    failed(await pi.tool("ls", { path: "src/.open.ts" }), /Not a directory/);
    await pi.quit();
  },

  async asked() {
    setPolicy({ filesystem: { denyRead: ["private"] } });
    put("private/a", "classified");
    const pi = await startPi();
    const write = pi.tool("write", { path: `${outside}/a`, content: "kept" });
    await pi.answer("Allow once");
    succeeded(await write);
    assert.equal(contentOf(`${outside}/a`), "kept");
    const read = pi.tool("read", { path: "private/a" });
    await pi.answer("Allow once, and retry");
    succeeded(await read, /^classified/);
    await pi.quit();
  },
});
