// One contender's worker, so that no library shares a heap or a device with another.
import { answer, type Request } from "../../bench/harness/remote.js";
import { createSession } from "../../bench/timebox/session.js";
import { suite } from "./suite.js";

const session = createSession(navigator.gpu, suite);

addEventListener("message", ({ data }: MessageEvent<Request>) => {
  void answer(session, data).then((reply) => postMessage(reply));
});
