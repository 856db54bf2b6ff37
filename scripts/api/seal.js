// Takes the base class `Handle` out of the built declarations, and makes its subclasses' constructors private.
// The source cannot say this: TypeScript has no visibility for "only within this package".
import * as fs from "node:fs";
import { join } from "node:path";

const SUBCLASS = / extends Handle \{\n(?: *#private;\n)?/g;

/** @param {string} folder what tsc has made of js/ */
export function sealClasses(folder) {
  const base = join(folder, "handle.d.ts");
  const inherited = /class Handle \{\n([^]*?)^\}/m.exec(fs.readFileSync(base, "utf8"))?.[1];
  if (!inherited) throw new Error(`${base} does not declare the class Handle.`);
  fs.rmSync(base);
  for (const name of fs.readdirSync(folder).filter((name) => name.endsWith(".d.ts"))) {
    const text = fs
      .readFileSync(join(folder, name), "utf8")
      .replace('import { Handle } from "./handle.js";\n', "")
      // With `#private`, no object of a user's passes for one of these, so a new member breaks nobody.
      .replace(SUBCLASS, () => ` {\n    #private;\n    private constructor();\n${inherited}`);
    fs.writeFileSync(join(folder, name), text);
  }
}
