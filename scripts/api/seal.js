// Takes the base class `Handle` out of the built declarations, and makes its subclasses' constructors private.
// The source cannot say this: TypeScript has no visibility for "only within this package". It also moves the
// table's operations into the classes that have them.
import * as fs from "node:fs";
import { join } from "node:path";

const SUBCLASS = / extends Handle \{\n(?: *#private;\n)?/g;

const MERGED = /^export interface \w+ extends (\w+Operations) \{\n\}\n([^]*)^\}/m;
const TYPES = /^import type \{ (.*) \} from "\.\/types\.js";$/m;

/**
 * @param {string} text the declarations of a file whose class comes last
 * @param {string} operations those of js/operations.ts
 */
function withOperations(text, operations) {
  const name = MERGED.exec(text)?.[1];
  if (!name) return text;
  const members = new RegExp(`interface ${name} \\{\\n([^]*?)^\\}`, "m").exec(operations)?.[1];
  if (!members) throw new Error(`js/operations.ts does not declare ${name}.`);
  const types = new Set([text, operations].flatMap((each) => TYPES.exec(each)?.[1].split(", ") ?? []));
  return text
    .replace(/^import .* from "\.\/operations\.js";\n/m, "")
    .replace(TYPES, `import type { ${[...types].join(", ")} } from "./types.js";`)
    .replace(MERGED, (_, __, start) => `${start}${members}}`);
}

/** @param {string} folder what tsc has made of js/ */
export function sealClasses(folder) {
  const base = join(folder, "handle.d.ts");
  const inherited = /class Handle \{\n([^]*?)^\}/m.exec(fs.readFileSync(base, "utf8"))?.[1];
  if (!inherited) throw new Error(`${base} does not declare the class Handle.`);
  fs.rmSync(base);
  const operations = fs.readFileSync(join(folder, "operations.d.ts"), "utf8");
  fs.rmSync(join(folder, "operations.d.ts"));
  for (const name of fs.readdirSync(folder).filter((name) => name.endsWith(".d.ts"))) {
    const text = fs
      .readFileSync(join(folder, name), "utf8")
      .replace('import { Handle } from "./handle.js";\n', "")
      // With `#private`, no object of a user's passes for one of these, so a new member breaks nobody.
      .replace(SUBCLASS, () => ` {\n    #private;\n    private constructor();\n${inherited}`);
    fs.writeFileSync(join(folder, name), withOperations(text, operations));
  }
}
