// Imports every entry point as server-side rendering would, and prints all that the imports did.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

const calls = [];
function watch(owner, names) {
  for (const name of names) {
    const note = ([first]) => /\.js$/.test(first) || calls.push(name);
    owner[name] = new Proxy(owner[name], {
      apply: (target, self, args) => (note(args), Reflect.apply(target, self, args)),
      construct: (target, args) => (note(args), Reflect.construct(target, args)),
    });
  }
}
// Node's own loader reads scripts through these, which is why `note` lets those pass.
watch(fs, ["readFile", "readFileSync"]);
watch(fs.promises, ["readFile"]);
watch(WebAssembly, ["compile", "compileStreaming", "instantiate", "instantiateStreaming", "Module"]);
watch(globalThis, ["fetch", "setTimeout", "setInterval"]);
syncBuiltinESMExports();

const before = Reflect.ownKeys(globalThis);
const modules = await Promise.all(process.argv.slice(2).map((entry) => import(entry)));

process.once("beforeExit", () => {
  const globals = Reflect.ownKeys(globalThis).filter((key) => !before.includes(key));
  const exported = modules.map((module) => Object.keys(module).length > 0);
  console.log(JSON.stringify({ exported, calls, globals: globals.map(String) }));
});
