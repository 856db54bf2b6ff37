// Kernel and BoundKernel: a user's WGSL, ready to run.

import type {
  Binding,
  BindingInfo,
  Bindings,
  BindingsOf,
  Threads,
  UniformValue,
  Untyped,
  Workgroups,
} from "./bindings.js";
import { Handle, type Home } from "./handle.js";
import { publish } from "./public.js";
import type { Bytes } from "./types.js";

/** A compiled entry point. Its buffers, textures, samplers and uniform values are bound by their WGSL names. */
export class Kernel<Declared extends object = Bindings> extends Handle {
  /** The threads of one workgroup along x, y and z, with `constants` applied. */
  declare readonly workgroupSize: [number, number, number];
  /** Every binding that the shader declares. */
  declare readonly bindings: BindingInfo[];
  /** The numbers that stand for names in its bound kernels, so that `set` passes no string. */
  readonly #members = new Map<string, number>();

  static {
    publish(this.prototype, "Kernel");
  }

  /** @internal */
  constructor(home: Home, id: number) {
    const { label, ...info } = home.core.kernelInfo(id);
    super(home, id, `"${label}"`);
    Object.assign(this, info);
  }

  /** Runs at least this many threads, rounded up to whole workgroups. */
  run<Named>(this: Untyped<Declared>, bindings: Bindings | BindingsOf<Named>, threads: Threads): void;
  /** The same, for a kernel with a type argument. */
  run(bindings: Declared, threads: Threads): void;
  run(bindings: unknown, threads: Threads): void {
    this.$home.core.kernelDispatch(this.$id, bindings, threads, true);
  }

  /** Runs this many workgroups. More than the device allows along an axis throws `limit`. */
  dispatch<Named>(
    this: Untyped<Declared>,
    bindings: Bindings | BindingsOf<Named>,
    workgroups: Workgroups,
  ): void;
  /** The same, for a kernel with a type argument. */
  dispatch(bindings: Declared, workgroups: Workgroups): void;
  dispatch(bindings: unknown, workgroups: Workgroups): void {
    this.$home.core.kernelDispatch(this.$id, bindings, workgroups, false);
  }

  /** Keeps bindings between dispatches, which is the fastest way to make many. */
  bind<Named>(this: Untyped<Declared>, bindings?: Bindings | BindingsOf<Named>): BoundKernel;
  /** The same, for a kernel with a type argument. */
  bind(bindings?: Partial<Declared>): BoundKernel<Declared>;
  bind(bindings?: unknown): unknown {
    return new BoundKernel(
      this.$home,
      this.$home.core.kernelBind(this.$id, bindings),
      this.$about,
      this.#members,
    );
  }

  /** The bytes of `value` as that binding lays them out, to write into a buffer. */
  pack(name: string, value: UniformValue): Uint8Array {
    return this.$home.core.kernelPack(this.$id, name, value);
  }

  /** The reverse: numbers, arrays and objects, as the kernel would see them in `bytes`. A matrix is a list of columns. */
  unpack<Value = unknown>(name: string, bytes: Bytes): Value {
    return this.$home.core.kernelUnpack(this.$id, name, bytes);
  }
}

/** A kernel with its bindings. Each dispatch takes them as they are then. */
export class BoundKernel<Declared extends object = Bindings> extends Handle {
  readonly #members: Map<string, number>;

  static {
    publish(this.prototype, "BoundKernel");
  }

  /** @internal */
  constructor(home: Home, id: number, about: string, members: Map<string, number>) {
    super(home, id, about);
    this.#members = members;
  }

  #member(name: string): number {
    let member = this.#members.get(name);
    if (member === undefined) this.#members.set(name, (member = this.$home.core.boundMember(this.$id, name)));
    return member;
  }

  /** Sets a binding, or a member of a uniform such as `"params.dt"`. A value is copied now. */
  set(this: Untyped<Declared>, name: string, value: Binding): void;
  /** The same, for a kernel with a type argument. */
  set<Name extends keyof Declared & string>(name: Name, value: Declared[Name]): void;
  /** The same for a member, of which only the binding's name is checked. */
  set(name: `${keyof Declared & string}${"." | "["}${string}`, value: UniformValue): void;
  set(name: string, value: unknown): void {
    if (typeof value === "number") this.$home.core.boundSetNumber(this.$id, this.#member(name), value);
    else this.$home.core.boundSet(this.$id, this.#member(name), value);
  }

  /** The buffer, texture or sampler that was given, or the value as the kernel will see it. */
  get(name: string): Binding | undefined {
    return this.$home.core.boundGet(this.$id, this.#member(name));
  }

  /** Forgets every binding. */
  clear(): void {
    this.$home.core.boundClear(this.$id);
  }

  /** Runs at least this many threads, rounded up to whole workgroups. */
  run(threads: Threads): void {
    this.#launch(threads, true);
  }

  /** Runs this many workgroups. More than the device allows along an axis throws `limit`. */
  dispatch(workgroups: Workgroups): void {
    this.#launch(workgroups, false);
  }

  #launch(size: Threads | Workgroups, inThreads: boolean): void {
    if (typeof size === "number") this.$home.core.boundDispatchCount(this.$id, size, inThreads);
    else this.$home.core.boundDispatch(this.$id, size, inThreads);
  }
}
