// Writes the record of an entry point: its declarations in one file, without their comments.
import { format } from "prettier";
import { print } from "./declarations.js";

/**
 * @param {import("./declarations.js").Types} types
 * @param {{ name: string, built: string }} entry
 */
export function writeRecord({ contentsOf }, { name, built }) {
  const { exported, imported, unnamed } = contentsOf(built);
  const symbols = [...Array.from(exported.values(), ({ symbol }) => symbol), ...unnamed];
  const names = Array.from(exported, ([name, { isValue }]) => (isValue ? name : `type ${name}`));
  const parts = [
    `// The types of ${name} as they were released. Written by \`npm run api:record\`.`,
    imported.length > 0
      ? `import type { ${imported.map(({ name }) => name).join()} } from "./index.js";`
      : "",
    ...symbols.flatMap((symbol) => symbol.declarations ?? []).map(print),
    `export { ${names.join()} };`,
  ];
  const text = parts.join("\n\n").replaceAll("#private;", "");
  return format(text, { parser: "typescript", printWidth: 110, objectWrap: "collapse" });
}
