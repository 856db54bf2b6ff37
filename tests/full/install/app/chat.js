// A command or a page's script, which prints the reply of the GGUF file in model.js.
import { reply } from "./llm.js";
import { bytes } from "./model.js";

reply(bytes).then((text) => console.log(JSON.stringify({ text })));
