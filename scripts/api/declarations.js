// Reads the package's built declarations: what each entry point exports, and the types that those use.
import { join } from "node:path";
import ts from "typescript";
import { root } from "../process.js";

/** Each entry point's built declarations, and the record of them as they were released. */
export const ENTRIES = ["", "llm", "onnx", "python", "tvm"].map((folder) => ({
  name: folder ? `sluice-gpu/${folder}` : "sluice-gpu",
  built: join(root, "dist", folder, "index.d.ts"),
  record: join(root, "api", `${folder || "index"}.d.ts`),
}));

const OPTIONS = {
  strict: true,
  target: ts.ScriptTarget.ES2022,
  module: ts.ModuleKind.NodeNext,
  lib: ["lib.es2022.d.ts"],
  types: ["@webgpu/types"],
};

/** @type {Map<string, ts.SourceFile | undefined>} */
const libraries = new Map();

/** @param {string} path */
const isOurFile = (path) => ["dist", "api"].some((folder) => path.startsWith(join(root, folder, "/")));

/** @param {ts.Symbol | undefined} symbol */
export const isOurs = (symbol) => isOurFile(symbol?.declarations?.[0]?.getSourceFile().fileName ?? "");

/**
 * @typedef {object} Export
 * @property {ts.Symbol} symbol
 * @property {boolean} isValue false if it is exported as a type only
 */

/**
 * The built declarations and the record, in one program, where both mean the same by `Promise` or `GPUDevice`.
 * @param {(text: string) => string} [edit] changes the built ones as they are read
 */
export function loadTypes(edit = (text) => text) {
  const host = { ...ts.createCompilerHost(OPTIONS), getCurrentDirectory: () => root };
  host.getSourceFile = (path, version) => {
    if (libraries.has(path)) return libraries.get(path);
    const text = ts.sys.readFile(path);
    if (text === undefined) return undefined;
    const file = ts.createSourceFile(path, path.startsWith(join(root, "dist/")) ? edit(text) : text, version);
    if (!isOurFile(path)) libraries.set(path, file);
    return file;
  };
  const paths = ENTRIES.flatMap(({ built, record }) => [built, record]);
  const program = ts.createProgram(paths, OPTIONS, host);
  const checker = program.getTypeChecker();

  /** @param {ts.Symbol} symbol */
  const resolve = (symbol) =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;

  /**
   * @param {string} path
   * @returns {Map<string, Export>}
   */
  function exportsOf(path) {
    const file = program.getSourceFile(path);
    const module = file && checker.getSymbolAtLocation(file);
    if (!module) throw new Error(`${path} is missing, or exports nothing.`);
    return new Map(
      checker.getExportsOfModule(module).map((alias) => {
        const symbol = resolve(alias);
        const typeOnly = alias.declarations?.some(ts.isTypeOnlyExportDeclaration);
        return [alias.name, { symbol, isValue: !typeOnly && (symbol.flags & ts.SymbolFlags.Value) !== 0 }];
      }),
    );
  }

  /**
   * What an entry point exports, and then the other types of ours that its signatures name: `imported` if the
   * main entry point exports them, and otherwise `unnamed`.
   * @param {string} path
   */
  function contentsOf(path) {
    const exported = exportsOf(path);
    const [own, main] = [exported, exportsOf(ENTRIES[0].built)].map((all) =>
      Array.from(all.values(), ({ symbol }) => symbol),
    );
    const [reached, imported] = [new Set(own), new Set(own.slice(0, 0))];
    /** @param {ts.Node} node */
    const visit = (node) => {
      const named = ts.isTypeReferenceNode(node) && checker.getSymbolAtLocation(node.typeName);
      const symbol = named && resolve(named);
      if (symbol && isOurs(symbol) && !(symbol.flags & ts.SymbolFlags.TypeParameter) && !reached.has(symbol))
        (main.includes(symbol) ? imported : reached).add(symbol);
      ts.forEachChild(node, visit);
    };
    for (const symbol of reached) symbol.declarations?.forEach(visit);
    return { exported, imported: [...imported], unnamed: [...reached].slice(own.length) };
  }

  return { checker, exportsOf, contentsOf };
}

/** @typedef {ReturnType<typeof loadTypes>} Types */

const printer = ts.createPrinter({ removeComments: true });

/**
 * A declaration without its comments, and without `export`.
 * @param {ts.Node} node
 */
export function print(node) {
  return printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()).replace(/^export /, "");
}
