// Holds the crate to the record of its released API, and to the example that it was released with.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { describeCrate, findRustLosses, RUST_RECORD } from "../../scripts/api/rust.js";
import { targetFolder } from "../../scripts/package.js";
import { root } from "../../scripts/process.js";
import { setUpRust, WASM_TARGET } from "../../scripts/setup/rust.js";

const manifest = (name) => `[package]\nname = "${name}"\nedition = "2024"\n`;

const SAMPLE = {
  "Cargo.toml": `${manifest("sample")}[features]\nextra = []\n[dependencies]\ninner = { path = "inner" }\n[workspace]`,
  "inner/Cargo.toml": manifest("inner"),
  "inner/src/lib.rs": `
    #[derive(Clone, Copy)] #[non_exhaustive] pub enum Kind { Float, Int(u32) }
    impl Kind { pub fn bytes(self) -> u32 { 4 } }`,
  "src/lib.rs": `
    pub use inner::Kind;
    pub struct Array(u32);
    macro_rules! methods {
        ($($name:ident)*) => { impl Array { $(pub fn $name(&self, other: &Array) -> u32 { 0 })* } };
    }
    methods!(add sub);
    impl std::ops::Neg for Array { type Output = u8; fn neg(self) -> Self::Output { 0 } }
    pub struct Open { pub size: u64, }
    #[non_exhaustive] pub struct Counts { pub calls: u64, }
    pub enum Side { Left, Right { by: u16 } }
    pub trait Shape { fn rank(&self) -> usize; }
    pub mod more { pub fn first<T: Copy>(items: &[T]) -> T { items[0] } }`,
};

describe("the Rust crate", function () {
  // The first of these compiles the dependencies.
  this.timeout(600_000);
  before(() => setUpRust());

  it("has every item and signature that was released", () => {
    assert.deepEqual(findRustLosses(fs.readFileSync(RUST_RECORD, "utf8"), describeCrate()), []);
  });

  it("builds the example of its first release, unchanged", () => {
    const cwd = join(root, "tests/released-example");
    fs.copyFileSync(join(root, "Cargo.lock"), join(cwd, "Cargo.lock"));
    // A folder of its own: the crate's rlib has no hash in its name, so two workspaces would overwrite each other's.
    execFileSync("cargo", ["build", "--target", WASM_TARGET, "--target-dir", targetFolder("released")], {
      cwd,
      stdio: "pipe",
    });
  });
});

describe("the record of a crate", () => {
  let folder, record;

  function describeWith(from = "", to = "") {
    assert.ok(
      Object.values(SAMPLE).some((text) => text.includes(from)),
      `The sample has no ${from}`,
    );
    for (const [path, text] of Object.entries(SAMPLE)) {
      fs.mkdirSync(dirname(join(folder, path)), { recursive: true });
      fs.writeFileSync(join(folder, path), text.replace(from, to));
    }
    return describeCrate(folder);
  }

  before(async () => {
    await setUpRust();
    folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "sluice-crate-")));
    record = describeWith();
  });
  after(() => fs.rmSync(folder, { recursive: true }));

  const LOSSES = [
    ["Array: fn sub(&self, &Array) -> u32", "add sub", "add"],
    ["Array: fn add(&self, &Array) -> u32", "other: &Array", "other: Array"],
    ["Array: impl Send for Array", "Array(u32)", "Array(*const u32)"],
    ["Array: type Output = u8 in impl Neg for Array", "Output = u8", "Output = i8"],
    ["Kind: enum Kind", "pub use", "use"],
    ["Kind: fn bytes(self) -> u32", "bytes(self) -> u32", "bytes(self) -> u64"],
    ["Kind: Int(u32)", "Int(u32)", "Int(i32)"],
    ["Kind: impl Copy for Kind", "Clone, Copy", "Clone"],
    ["Counts: calls: u64", "calls: u64", "calls: u32"],
    ["Open: has exactly { size: u64 }", "size: u64,", "$& pub label: String"],
    ["Open: has exactly { size: u64 }", "size: u64,", "$& label: String"],
    ["Side: has exactly { Left; Right by: u16 }", "by: u16", "by: u8"],
    ["Shape: has exactly { fn rank(&self) -> usize }", "-> usize;", "$& fn size(&self);"],
    ["more::first: fn first<T: Copy>(&[T]) -> T", "T: Copy", "T: Copy + Ord"],
    ["sample: feature extra", "extra = []", ""],
  ];
  for (const [line, from, to] of LOSSES) {
    it(`would miss "${line}" if "${from}" became "${to}"`, () => {
      const losses = findRustLosses(record, describeWith(from, to));
      assert.ok(losses.includes(`${line} is gone or has changed`), `The check found ${losses.join("\n")}`);
    });
  }

  const ADDITIONS = {
    "a method": ["add sub", "add sub mul"],
    "a new name for a parameter": ["other:", "right:"],
    "a variant where matches must allow for one": ["Float,", "Float, Bool,"],
    "a field where no user can construct": ["calls: u64,", "$& pub bytes: u64"],
    "a provided method": ["-> usize;", "$& fn size(&self) {}"],
  };
  for (const [addition, [from, to]] of Object.entries(ADDITIONS)) {
    it(`may gain ${addition}`, () => assert.deepEqual(findRustLosses(record, describeWith(from, to)), []));
  }
});
