// Answers the page's requests, in a worker.
import { session } from "./session.js";

onmessage = ({ data: [method, ...args] }) =>
  session[method](...args).then(
    (value) => postMessage({ value }),
    (error) => postMessage({ error: String(error.stack ?? error) }),
  );
