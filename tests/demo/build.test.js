// The build's scripts, with a stand-in for Cargo.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { compileOnnx } from "../../scripts/onnx.js";
import { WASM_TARGET } from "../../scripts/setup/rust.js";
import { writeFolder } from "./support/folders.js";

describe("the build", () => {
  it("takes the ONNX wasm as Cargo made it on a machine with no wasm-opt", async () => {
    const [scratch, { PATH }] = [mkdtempSync(join(tmpdir(), "sluice-build-")), process.env];
    writeFolder(join(scratch, WASM_TARGET, "release"), { "sluice_onnx.wasm": "from Cargo" });
    writeFileSync(join(scratch, "cargo"), "#!/bin/sh\n", { mode: 0o755 });
    process.env.PATH = scratch;
    try {
      await compileOnnx(join(scratch, "out"), { ...process.env, CARGO_TARGET_DIR: scratch }, false);
      assert.equal(readFileSync(join(scratch, "out/onnx.wasm"), "utf8"), "from Cargo");
    } finally {
      process.env.PATH = PATH;
      rmSync(scratch, { recursive: true });
    }
  });
});
