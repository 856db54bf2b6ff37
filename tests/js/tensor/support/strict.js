// Makes a real device as strict as the strictest that users have, and hears of every load out of bounds.

import { expect } from "chai";
import { afterTest } from "../../support/cleanup.js";
import { readRaw } from "../../support/contexts.js";
import { Usage } from "../../support/host.js";

const BINDING = 99;
const COMPUTE = 4;

/** Replaces each `head…close` by what `change` makes of the balanced text between, innermost first. */
function rewrite(code, head, [open, close], change) {
  for (const { index, 0: found } of [...code.matchAll(head)].reverse()) {
    let end = index + found.length;
    for (let depth = 1; depth > 0; end++) depth += (code[end] === open) - (code[end] === close);
    code = code.slice(0, index) + change(code.slice(index + found.length, end - 1)) + code.slice(end);
  }
  return code;
}

/** WGSL lets a thread end at a load out of bounds. Here each thread that makes one is counted. */
function countingStrays(code) {
  for (const [, name] of code.matchAll(/var<storage(?:, *read)?> *(\w+): *array</g)) {
    const checked = (index) => `${name}[strict_index(u32(${index}), arrayLength(&${name}))]`;
    code = rewrite(code, new RegExp(`\\b${name}\\[`, "g"), "[]", checked);
  }
  const reporting = (body) =>
    `${/fn main\([^{]*\{/.exec(code)[0]}${body} if (strayed) { atomicAdd(&strays, 1u); } }`;
  return `${rewrite(code, /fn main\([^{]*\{/g, "{}", reporting)}
    @group(0) @binding(${BINDING}) var<storage, read_write> strays: atomic<u32>;
    var<private> strayed: bool;
    fn strict_index(index: u32, length: u32) -> u32 { strayed |= index >= length; return index; }`;
}

/** Fast math may make anything of an infinity. Here `exp` of one is NaN. */
const withFastMath = (code) => rewrite(code, /\bexp\(/g, "()", (x) => `exp((${x}) - (${x}) + (${x}))`);

/**
 * Changes the compute shaders of `device`, which must have one group of bindings and room for one more storage
 * buffer. Gives a function that counts the threads that have loaded out of bounds in submitted work.
 */
export function makeStrict(device) {
  const buffer = device.createBuffer({ size: 4, usage: Usage.STORAGE | Usage.COPY_SRC });
  const widened = new WeakSet();
  const wrap = (name, change) => {
    const create = device[name].bind(device);
    device[name] = (descriptor) => change(descriptor, create);
  };
  wrap("createShaderModule", ({ code, ...rest }, create) => {
    expect(code, "Safari refuses this").not.to.include("atomicCompareExchangeWeak");
    return create({ ...rest, code: code.includes("@compute") ? withFastMath(countingStrays(code)) : code });
  });
  wrap("createBindGroupLayout", ({ entries, ...rest }, create) => {
    if (!(entries[0]?.visibility & COMPUTE)) return create({ ...rest, entries });
    const counter = { binding: BINDING, visibility: COMPUTE, buffer: { type: "storage" } };
    const layout = create({ ...rest, entries: [...entries, counter] });
    widened.add(layout);
    return layout;
  });
  wrap("createBindGroup", ({ entries, ...rest }, create) => {
    const counter = widened.has(rest.layout) ? [{ binding: BINDING, resource: { buffer } }] : [];
    return create({ ...rest, entries: [...entries, ...counter] });
  });
  return async () => (await readRaw(device, buffer))[0];
}

/** Fails the test, when it ends, if any of its kernels has loaded out of bounds. */
export function forbidStrays(device) {
  const strays = makeStrict(device);
  afterTest(async () => expect(await strays(), "threads that loaded out of bounds").to.equal(0));
}
