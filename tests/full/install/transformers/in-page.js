// Runs both tasks in a page.
import { continueText, embedText } from "./tasks.js";

globalThis.results = continueText({ device: "webgpu" }).then(async (continued) => ({
  continued,
  ...(await embedText()),
}));
