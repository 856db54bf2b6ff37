// The parts of a uniform that get a control each, with the hints in the comments beside them.
import type { BindingInfo } from "sluice-gpu";

/** A scalar or a vector. */
export interface Leaf {
  /** As `BoundKernel.set` takes it. */
  path: string;
  scalar: "f" | "i" | "u";
  count: number;
  /** The comment at the end of its line. */
  hint: string;
}

/** The comment on the first line that has `name:` after `start`, which is a pattern. */
function hintOf(source: string, start: string, name: string): string {
  const line = new RegExp(String.raw`${start}(?<!\p{XID_Continue})${name}\s*:(.*)`, "u");
  return /\/\/(.*)/.exec(line.exec(source)?.[1] ?? "")?.[1].trim() ?? "";
}

/** Undefined if some part is neither a struct, a vector nor a scalar. */
export function leavesOf(source: string, { name, type }: BindingInfo): Leaf[] | undefined {
  // A declaration that is commented out has no say.
  const text = source.replace(/\/\*[^]*?\*\/|^[ \t]*\/\/.*/gm, "");

  function walk(path: string, part: BindingInfo["type"], hint: string): (Leaf | undefined)[] {
    if (part.kind === "struct") {
      const start = String.raw`\bstruct\s+${part.name}\s*\{[^]*?`;
      return part.members.flatMap(({ name, type }) =>
        walk(`${path}.${name}`, type, hintOf(text, start, name)),
      );
    }
    const [scalar, count = 1] = part.kind === "vector" ? [part.element, part.count] : [part];
    return [
      scalar.kind === "scalar" ? { path, scalar: scalar.name[0] as Leaf["scalar"], count, hint } : undefined,
    ];
  }

  const leaves = walk(name, type, hintOf(text, String.raw`\bvar\s*<[^>]*>\s*`, name));
  return leaves.every((leaf) => leaf !== undefined) ? leaves : undefined;
}
