// Wraps a real device in place, to count its calls, track what it creates, and intercept either.

import { host } from "./host.js";

const METHODS = {
  device: [
    "createBuffer",
    "createBindGroup",
    "createBindGroupLayout",
    "createPipelineLayout",
    "createShaderModule",
    "createComputePipeline",
    "createComputePipelineAsync",
    "createRenderPipeline",
    "createCommandEncoder",
    "createQuerySet",
    "createTexture",
    "createSampler",
    "pushErrorScope",
    "popErrorScope",
  ],
  queue: ["submit", "writeBuffer", "writeTexture", "onSubmittedWorkDone"],
  buffer: ["mapAsync", "getMappedRange", "unmap"],
  encoder: [
    "beginComputePass",
    "copyBufferToBuffer",
    "clearBuffer",
    "copyTextureToBuffer",
    "copyBufferToTexture",
    "resolveQuerySet",
    "finish",
  ],
  pass: ["setPipeline", "dispatchWorkgroups", "dispatchWorkgroupsIndirect"],
};

export class Spy {
  /** Every buffer, query set and texture, as `{ object, kind, size, usage, destroyed }`. */
  created = [];
  /** The open error scopes, innermost last. */
  scopes = [];
  deviceDestroyed = 0;
  #last;
  #counts = new Map();
  #hooks = new Map();

  constructor(device) {
    this.device = device;
    this.#wrap(device, METHODS.device);
    this.#wrap(device.queue, METHODS.queue);
    const destroy = device.destroy.bind(device);
    /** Loses the device from outside. */
    this.lose = destroy;
    device.destroy = () => {
      this.deviceDestroyed += 1;
      destroy();
    };

    this.#onResult("createBuffer", (buffer, { size, usage }) => {
      this.#wrap(buffer, METHODS.buffer);
      this.#track(buffer, { kind: "buffer", size, usage });
    });
    this.#onResult("createQuerySet", (set) => this.#track(set, { kind: "querySet" }));
    this.#onResult("createTexture", (texture, { size }) => this.#track(texture, { kind: "texture", size }));
    this.#onResult("createCommandEncoder", (encoder) => this.#wrap(encoder, METHODS.encoder));
    this.#onResult("beginComputePass", (pass) => this.#wrap(pass, METHODS.pass));
    this.#onResult("pushErrorScope", (_, filter) => this.scopes.push({ filter }));
    this.hook("popErrorScope", (proceed) => {
      const raised = this.scopes.pop()?.error;
      return raised ? proceed().then(() => raised) : proceed();
    });
  }

  count(name) {
    return this.#counts.get(name) ?? 0;
  }

  /** Starts the counts again from zero. */
  reset() {
    this.#counts.clear();
  }

  /** The names of all methods called since the last reset. */
  called() {
    return [...this.#counts.keys()];
  }

  alive(kind) {
    return this.created.filter((item) => item.kind === kind && item.destroyed === 0);
  }

  recordOf(object) {
    return this.created.find((item) => item.object === object);
  }

  /**
   * Sends calls of a method to `handler(proceed, args, target)`; `proceed` takes other arguments
   * if it is given any. The latest hook runs first. Returns a function that removes it.
   */
  hook(name, handler) {
    const hooks = () => this.#hooks.get(name) ?? [];
    this.#hooks.set(name, [handler, ...hooks()]);
    return () =>
      this.#hooks.set(
        name,
        hooks().filter((other) => other !== handler),
      );
  }

  /** The argument lists of a method's calls from now on. */
  log(name) {
    const calls = [];
    this.hook(name, (proceed, args) => {
      calls.push(args);
      return proceed();
    });
    return calls;
  }

  /** Delivers an error as WebGPU would: to the innermost scope of its kind, or as uncaptured. */
  raise(filter, error) {
    const scope = this.scopes.findLast((open) => open.filter === filter);
    if (scope) scope.error ??= error;
    else host.stray(`${filter} error outside any scope`, error);
  }

  /** Runs `body` and swallows the validation error that it causes. */
  quietly(body) {
    const { pushErrorScope, popErrorScope } = Object.getPrototypeOf(this.device);
    pushErrorScope.call(this.device, "validation");
    try {
      return body();
    } finally {
      popErrorScope.call(this.device);
    }
  }

  #wrap(target, names) {
    for (const method of names) {
      const original = target[method];
      target[method] = (...given) => {
        const name = this.#isNudge(method, given) ? "nudge" : method;
        this.#counts.set(name, this.count(name) + 1);
        const hooks = this.#hooks.get(name) ?? [];
        const call = (depth, args) =>
          depth === hooks.length
            ? original.apply(target, args)
            : hooks[depth]((...next) => call(depth + 1, next.length ? next : args), args, target);
        return call(0, given);
      };
    }
  }

  /** The empty submits that hurry Firefox, and the lone scopes that hurry Chromium, come in any number. */
  #isNudge(method, [first]) {
    const last = this.#last;
    const opens = method === "pushErrorScope" && first === "internal" && last !== method;
    this.#last = opens ? "nudge" : method;
    return (
      opens || (method === "popErrorScope" && last === "nudge") || (method === "submit" && !first.length)
    );
  }

  #onResult(name, observe) {
    this.hook(name, (proceed, args) => {
      const result = proceed();
      observe(result, ...args);
      return result;
    });
  }

  #track(object, facts) {
    const item = { object, ...facts, destroyed: 0 };
    const destroy = object.destroy.bind(object);
    object.destroy = () => {
      item.destroyed += 1;
      destroy();
    };
    this.created.push(item);
  }
}
