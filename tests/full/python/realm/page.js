// Sends the test's requests to a Pyodide on this thread, or in a worker.
import { session } from "./session.js";

export function connect(inWorker) {
  if (!inWorker) return (method, ...args) => session[method](...args);
  const worker = new Worker("/worker.js", { type: "module" });
  return (...request) =>
    new Promise((resolve, reject) => {
      worker.onmessage = ({ data }) =>
        "error" in data ? reject(new Error(data.error)) : resolve(data.value);
      worker.onerror = ({ message }) => reject(new Error(message));
      worker.postMessage(request);
    });
}
