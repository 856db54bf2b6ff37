// Finds the type of a uniform in WGSL that has compiled, with the hints in the comments beside it.

/** A scalar or a vector. */
export interface Leaf {
  /** As `BoundKernel.set` takes it. */
  path: string;
  scalar: "f" | "i" | "u";
  count: number;
  /** The comment at the end of its line. */
  hint: string;
}

const NAME = String.raw`[\p{XID_Continue}]+`;
const SCALAR = /^(?:([fiu])(?:16|32)|vec([234])(?:<([fiu])(?:16|32)>|([fhiu])))$/;

/** Undefined if some part is neither a struct, a vector nor a scalar. */
export function leavesOf(source: string, uniform: string): Leaf[] | undefined {
  // Comments and attributes are blanked, not cut, so that places still hold in the source.
  const code = source.replace(/\/\/.*|\/\*[^]*?\*\/|@\w+\s*\([^)]*\)/g, (text) => " ".repeat(text.length));
  const find = (pattern: string) => new RegExp(pattern, "du").exec(code);

  function walk(path: string, written: string, end: number): (Leaf | undefined)[] {
    const type = written.replace(/\s/g, "");
    const match = SCALAR.exec(type);
    if (match) {
      const scalar = (match[1] ?? match[3] ?? match[4]).replace("h", "f") as Leaf["scalar"];
      const hint = /^[^\n]*?\/\/(.*)/.exec(source.slice(end))?.[1].trim() ?? "";
      return [{ path, scalar, count: Number(match[2] ?? 1), hint }];
    }
    if (!new RegExp(`^${NAME}$`, "u").test(type)) return [undefined];
    const alias = find(String.raw`\balias\s+${type}\s*=([^;]+);`);
    if (alias) return walk(path, alias[1], end);
    const struct = find(String.raw`\bstruct\s+${type}\s*\{([^}]*)\}`);
    if (!struct) return [undefined];
    const members = struct[1].matchAll(new RegExp(String.raw`(${NAME})\s*:([^,]*[^,\s])`, "gu"));
    return [...members].flatMap(({ 0: whole, 1: name, 2: member, index }) =>
      walk(`${path}.${name}`, member, struct.indices![1][0] + index + whole.length),
    );
  }

  const declared = find(String.raw`\bvar\s*<\s*uniform\s*>\s*${uniform}\s*:([^;]+);`);
  const leaves = declared ? walk(uniform, declared[1], declared.index + declared[0].length) : [undefined];
  return leaves.every((leaf) => leaf !== undefined) ? leaves : undefined;
}
