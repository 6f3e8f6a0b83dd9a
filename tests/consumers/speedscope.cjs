// speedscope.cjs FILE: prints, as JSON, the total and each function's total that speedscope imports.
// The package holds only the bundled page. So this runs it against a browser that does nothing,
// and takes its importer from it.
"use strict";
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const release = path.join(__dirname, "node_modules/speedscope/dist/release");
const bundle = fs.readdirSync(release).find((name) => /^speedscope-.*\.js$/.test(name));
const source = fs.readFileSync(path.join(release, bundle), "utf8");
const importer = /async function (\w+)\(\w+,\w+\)\{return\(await \w+\)\.importProfilesFromArrayBuffer/;
const start = source.lastIndexOf("console.log(`speedscope v");

const nothing = new Proxy(function () {}, {
  get: (_, key) => (key === Symbol.toPrimitive ? () => "" : key === "then" ? undefined : nothing),
  apply: () => nothing,
  construct: () => nothing,
});
const print = console.log;
const location = { protocol: "file:", hash: "", href: "file:///" };
Object.assign(globalThis, { window: globalThis, self: globalThis, location });
for (const name of ["document", "navigator", "localStorage", "matchMedia", "addEventListener"])
  Object.defineProperty(globalThis, name, { value: nothing });
console.log = () => {};
vm.runInThisContext(`${source.slice(0, start)}globalThis.load=${importer.exec(source)[1]}})();`);

const bytes = new Uint8Array(fs.readFileSync(process.argv[2]));
globalThis.load(path.basename(process.argv[2]), bytes.buffer).then((group) => {
  const profile = group.profiles[0];
  const functions = [];
  profile.forEachFrame((frame) => functions.push([frame.name, frame.getTotalWeight()]));
  print(JSON.stringify({ total: profile.getTotalWeight(), functions }));
});
