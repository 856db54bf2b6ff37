// A command for Node or Deno, which prints what the models gave.
import { runModels } from "./models.js";

console.log(JSON.stringify(await runModels()));
