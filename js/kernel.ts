// Kernel and BoundKernel: a user's WGSL, ready to run.

import { Handle, type Home } from "./handle.js";
import { publish } from "./public.js";
import type { Binding, BindingInfo, Bindings, BindingsOf, Size, UniformValue, Workgroups } from "./types.js";

/** A compiled entry point. Its buffers and uniform values are bound by their WGSL names. */
export class Kernel extends Handle {
  /** The threads of one workgroup along x, y and z, with `constants` applied. */
  declare readonly workgroupSize: [number, number, number];
  /** Every buffer binding that the shader declares. */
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
  run<Named>(bindings: Bindings | BindingsOf<Named>, threads: Size): void {
    this.$home.core.kernelDispatch(this.$id, bindings, threads, true);
  }

  /** Runs this many workgroups. More than the device allows along an axis throws `limit`. */
  dispatch<Named>(bindings: Bindings | BindingsOf<Named>, workgroups: Workgroups): void {
    this.$home.core.kernelDispatch(this.$id, bindings, workgroups, false);
  }

  /** Keeps bindings between dispatches, which is the fastest way to make many. */
  bind<Named>(bindings?: Bindings | BindingsOf<Named>): BoundKernel {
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
}

/** A kernel with its bindings. Each dispatch takes them as they are then. */
export class BoundKernel extends Handle {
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
  set(name: string, value: Binding): void {
    if (typeof value === "number") this.$home.core.boundSetNumber(this.$id, this.#member(name), value);
    else this.$home.core.boundSet(this.$id, this.#member(name), value);
  }

  /** The buffer that was given, or the value as the kernel will see it. */
  get(name: string): Binding | undefined {
    return this.$home.core.boundGet(this.$id, this.#member(name));
  }

  /** Forgets every binding. */
  clear(): void {
    this.$home.core.boundClear(this.$id);
  }

  /** Runs at least this many threads, rounded up to whole workgroups. */
  run(threads: Size): void {
    this.#launch(threads, true);
  }

  /** Runs this many workgroups. More than the device allows along an axis throws `limit`. */
  dispatch(workgroups: Workgroups): void {
    this.#launch(workgroups, false);
  }

  #launch(size: Workgroups, inThreads: boolean): void {
    if (typeof size === "number") this.$home.core.boundDispatchCount(this.$id, size, inThreads);
    else this.$home.core.boundDispatch(this.$id, size, inThreads);
  }
}
