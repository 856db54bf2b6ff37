// `npm run lint`: checks formatting, lints and types in every language, or only the steps named as arguments.
import { buildPackage } from "./package.js";
import { main, npmBin, run } from "./process.js";
import { setUpPythonLinters } from "./setup/python.js";
import { setUpRust, WASM_TARGET } from "./setup/rust.js";
import { chooseSteps, runSteps } from "./steps.js";

/** @param {string[]} target */
const clippy = (...target) => run("cargo", ["clippy", ...target, "--", "-D", "warnings"]);

/**
 * @param {string} tool
 * @param {string[]} args
 */
const python = (tool, ...args) => setUpPythonLinters().then(() => run(tool, args));

await main(async () => {
  const steps = chooseSteps({
    rustfmt: () => run("cargo", ["fmt", "--all", "--check"]),
    clippy: () => clippy("--all-targets", "--workspace"),
    "clippy-wasm": () => clippy("--all-targets", "--target", WASM_TARGET, "--package", "sluice-gpu"),
    "clippy-bare": () => clippy("--target", WASM_TARGET, "--package", "sluice-npm", "--features", "bare"),
    // This is also the crate without its bindings.
    "clippy-example": () => clippy("--all-targets", "--target", WASM_TARGET, "--package", "sluice-example"),
    prettier: () => run(npmBin("prettier"), ["--check", "."]),
    eslint: () => run(npmBin("eslint"), ["--max-warnings", "0"]),
    tsc: () => run(npmBin("tsc"), []),
    ruff: () => python("ruff", "check"),
    "ruff-format": () => python("ruff", "format", "--check"),
    mypy: () => python("mypy"),
  });
  await setUpRust({ linters: true });
  // The build checks the types of js/, and gives the other folders the package's declarations.
  await buildPackage();
  await runSteps(steps);
});
