// A command for Node or Deno, which prints what it computed. Its argument, if any, says where the wasm is.
import process from "node:process";
import { compute } from "./compute.js";

const result = await compute({ wasm: process.argv[2] }).catch(({ name, message }) => ({ name, message }));
console.log(JSON.stringify(result));
