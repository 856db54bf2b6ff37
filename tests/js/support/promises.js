// Observes promises without timing them.

/** Resolves in a later task, when every microtask has run. */
export function turn() {
  return new Promise((resolve) => setTimeout(resolve));
}

/** An object whose `settled` turns true when the promise settles. */
export function watch(promise) {
  const state = { settled: false };
  const settle = () => (state.settled = true);
  promise.then(settle, settle);
  return state;
}

export function deferred() {
  const result = {};
  result.promise = new Promise((resolve, reject) => Object.assign(result, { resolve, reject }));
  return result;
}
