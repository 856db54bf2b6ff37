// npm builds the package when it is installed from git. This takes the checkout's last commit.
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { root } from "../../../scripts/process.js";
import { LONG } from "../support.js";
import { App, COMPUTED, INFERRED } from "./support/app.js";
import { DAWN } from "./support/versions.js";

// It is one more build from nothing.
(LONG ? describe : describe.skip)("installed from a git URL", () => {
  it("is built, and works", async () => {
    const app = await App.with(DAWN, { from: `git+${pathToFileURL(root)}`.replace(/\/$/, "") });
    assert.deepEqual(await app.ask("node", ["command.js"]), COMPUTED);
    assert.deepEqual(await app.ask("node", ["models-command.js"]), INFERRED);
  });
});
