// Finds what the built types have lost since they were recorded.
// The compiler's own assignability would not do: it lets an optional member or a last parameter vanish, and a
// method's parameter narrow.
import ts from "typescript";
import { ENTRIES, isOurs } from "./declarations.js";

/**
 * Which way a value goes: `in` from the user, `out` to the user, or `either` for a type that is exported by name.
 * @typedef {"in" | "out" | "either"} Flow
 */

/** @type {Record<Flow, Flow>} */
const REVERSED = { in: "out", out: "in", either: "either" };

/**
 * A line for each loss. Additions give none.
 * @param {import("./declarations.js").Types} types
 */
export function findLosses({ checker, exportsOf }) {
  const comparer = new Comparer(checker);
  const losses = ENTRIES.flatMap(({ name: entry, built, record }) => {
    const current = exportsOf(built);
    return [...exportsOf(record)].flatMap(([name, old]) => {
      const now = current.get(name);
      if (!now || (old.isValue && !now.isValue)) return [`${entry} no longer exports ${name}`];
      return comparer.exports(name, old, now);
    });
  });
  return [...new Set(losses)];
}

class Comparer {
  #checker;
  /** The comparisons under way, at which a recursive type stops. @type {[ts.Type, ts.Type][]} */
  #open = [];

  /** @param {ts.TypeChecker} checker */
  constructor(checker) {
    this.#checker = checker;
  }

  /**
   * @param {string} name
   * @param {import("./declarations.js").Export} old
   * @param {import("./declarations.js").Export} now
   */
  exports(name, { symbol: old, isValue }, { symbol: now }) {
    const [oldValue, nowValue] = [old, now].map((symbol) => this.#checker.getTypeOfSymbol(symbol));
    const [oldType, nowType] = [old, now].map((symbol) => this.#checker.getDeclaredTypeOfSymbol(symbol));
    const asValue = isValue ? this.#members(name, oldValue, nowValue, "out") : [];
    if (old.flags & ts.SymbolFlags.Class)
      return [...asValue, ...this.#members(name, oldType, nowType, "out")];
    return old.flags & ts.SymbolFlags.Type ? this.#types(name, oldType, nowType, "either") : asValue;
  }

  /**
   * All that could go in still can, and nothing new comes out but new names, such as an error code.
   * @param {string} path
   * @param {ts.Type} old
   * @param {ts.Type} now
   * @param {Flow} flow
   * @returns {string[]}
   */
  #types(path, old, now, flow) {
    if (old === now || this.#open.some(([a, b]) => a === old && b === now)) return [];
    const [olds, nows] = [old, now].map((type) => (type.isUnion() ? type.types : [type]));
    const isName = (/** @type {ts.Type} */ type) => type.isStringLiteral();
    const show = (/** @type {ts.Type} */ type) => this.#checker.typeToString(type);
    this.#open.push([old, now]);
    const lost = (flow === "out" ? olds.filter(isName) : olds).flatMap(
      (part) =>
        fewest(nows.map((to) => this.#match(path, part, to, flow))) ?? `${path} has lost ${show(part)}`,
    );
    const strangers = (flow === "out" ? nows : [])
      .filter((part) => !(isName(part) && olds.some(isName)))
      .flatMap(
        (part) =>
          fewest(olds.map((from) => this.#match(path, from, part, flow))) ??
          `${path} can now be ${show(part)}`,
      );
    this.#open.pop();
    return [...lost, ...strangers];
  }

  /**
   * The losses between two types that are not unions, or undefined if they are not of one kind.
   * @param {string} path
   * @param {ts.Type} old
   * @param {ts.Type} now
   * @param {Flow} flow
   * @returns {string[] | undefined}
   */
  #match(path, old, now, flow) {
    const checker = this.#checker;
    if (old === now || (old.isTypeParameter() && now.isTypeParameter())) return [];
    if (old.isIntersection() || (flow === "out" && now.isIntersection())) {
      // Each part must stay, and only a result may gain one.
      const [olds, nows] = [old, now].map((type) => (type.isIntersection() ? type.types : [type]));
      const parts = olds.map((part) =>
        fewest(
          nows.filter((to) => isShape(to) === isShape(part)).map((to) => this.#match(path, part, to, flow)),
        ),
      );
      const fits = flow === "out" || nows.length === olds.length;
      return fits && parts.every((losses) => losses !== undefined) ? parts.flat() : undefined;
    }
    if (isConditional(old) && isConditional(now)) {
      // The compiler cannot relate two that are undecided, so they must read the same.
      const [from, to] = [old, now].map(({ root }) => root.node.getText().replace(/\s/g, ""));
      return from === to ? [] : undefined;
    }
    if (isIndexed(old) && isIndexed(now)) return this.#types(path, old.objectType, now.objectType, flow);
    if (isShape(old) && isShape(now)) return this.#members(path, old, now, flow);
    if (isReference(old) && isReference(now)) {
      // A class of ours is compared where it is exported.
      if (old.target === now.target || (isOurs(old.symbol) && old.symbol.name === now.symbol?.name)) {
        const [olds, nows] = [old, now].map((type) => checker.getTypeArguments(type));
        const count = old.target.typeParameters?.length ?? 0;
        return olds.slice(0, count).flatMap((argument, at) => this.#types(path, argument, nows[at], flow));
      }
    }
    const [source, target] = flow === "out" ? [now, old] : [old, now];
    return target.flags & ts.TypeFlags.Void || checker.isTypeAssignableTo(source, target) ? [] : undefined;
  }

  /**
   * @param {string} path
   * @param {ts.Type} old
   * @param {ts.Type} now
   * @param {Flow} flow
   */
  #members(path, old, now, flow) {
    const checker = this.#checker;
    const [olds, nows] = [old, now].map(
      (type) => new Map(type.getProperties().map((member) => [member.escapedName, member])),
    );
    const losses = [];
    for (const [key, member] of olds) {
      const [name, kept] = [`${path}.${checker.symbolToString(member)}`, nows.get(key)];
      if (!kept || isHidden(kept.valueDeclaration)) losses.push(`${name} is gone`);
      else
        losses.push(
          ...this.#types(name, checker.getTypeOfSymbol(member), checker.getTypeOfSymbol(kept), flow),
        );
    }
    for (const [key, member] of nows) {
      if (flow === "in" && !olds.has(key) && !(member.flags & ts.SymbolFlags.Optional))
        losses.push(`${path}.${member.name} is new, and is required`);
    }
    const [oldIndex, nowIndex] = [old, now].map((type) => type.getStringIndexType());
    if (oldIndex)
      losses.push(
        ...(nowIndex ? this.#types(path, oldIndex, nowIndex, flow) : [`${path} has lost its keys`]),
      );
    for (const kind of [ts.SignatureKind.Call, ts.SignatureKind.Construct]) {
      const [oldCalls, nowCalls] = [old, now].map((type) =>
        checker.getSignaturesOfType(type, kind).filter(({ declaration }) => !isHidden(declaration)),
      );
      for (const call of oldCalls) {
        const tries = nowCalls.map((to) => this.#signatures(path, call, to, flow));
        losses.push(...(fewest(tries) ?? [`${path} can no longer be called`]));
      }
    }
    return losses;
  }

  /**
   * @param {string} path
   * @param {ts.Signature} old
   * @param {ts.Signature} now
   * @param {Flow} flow
   */
  #signatures(path, old, now, flow) {
    const checker = this.#checker;
    const losses = this.#types(`${path}()`, old.getReturnType(), now.getReturnType(), flow);
    old.parameters.forEach((parameter, at) => {
      const [name, kept] = [`${path}(${parameter.name})`, now.parameters[at]];
      // By name as well as by place, so that a swap of `height` and `width` is seen.
      if (kept?.name !== parameter.name) return losses.push(`${name} is gone`);
      const [from, to] = [parameter, kept].map((symbol) => checker.getTypeOfSymbol(symbol));
      losses.push(...this.#types(name, from, to, REVERSED[flow]));
    });
    for (const { name, valueDeclaration: node } of now.parameters.slice(old.parameters.length)) {
      if (flow === "out" && node && ts.isParameter(node) && !node.questionToken && !node.dotDotDotToken)
        losses.push(`${path}(${name}) is new, and is required`);
    }
    old.typeParameters?.forEach((parameter, at) => {
      const [from, to] = [parameter, now.typeParameters?.[at]].map(
        (type) => type?.getConstraint() ?? checker.getUnknownType(),
      );
      losses.push(...this.#types(`${path}<${parameter.symbol.name}>`, from, to, REVERSED[flow]));
    });
    return losses;
  }
}

/**
 * The best of several tries, or undefined if none was possible.
 * @param {(string[] | undefined)[]} tries
 */
function fewest(tries) {
  return tries.filter((losses) => losses !== undefined).sort((a, b) => a.length - b.length)[0];
}

/** @param {ts.Type} type */
function objectFlags(type) {
  return type.flags & ts.TypeFlags.Object ? /** @type {ts.ObjectType} */ (type).objectFlags : 0;
}

/**
 * Whether it is known by its members alone: a function, a record, a literal type or an interface of ours.
 * @param {ts.Type} type
 */
function isShape(type) {
  if (objectFlags(type) & (ts.ObjectFlags.Anonymous | ts.ObjectFlags.Mapped)) return true;
  return isOurs(type.symbol) && (type.symbol.flags & ts.SymbolFlags.Interface) !== 0;
}

/**
 * @param {ts.Type} type
 * @returns {type is ts.TypeReference}
 */
function isReference(type) {
  return (objectFlags(type) & ts.ObjectFlags.Reference) !== 0;
}

/**
 * @param {ts.Type} type
 * @returns {type is ts.IndexedAccessType}
 */
function isIndexed(type) {
  return (type.flags & ts.TypeFlags.IndexedAccess) !== 0;
}

/**
 * @param {ts.Type} type
 * @returns {type is ts.ConditionalType}
 */
function isConditional(type) {
  return (type.flags & ts.TypeFlags.Conditional) !== 0;
}

/** @param {ts.Declaration | undefined} node */
function isHidden(node) {
  return node && ts.getCombinedModifierFlags(node) & ts.ModifierFlags.NonPublicAccessibilityModifier;
}
