// Undoes what a test set up, whether it passed or not.

const pending = [];

export function afterTest(undo) {
  pending.push(undo);
}

export async function cleanUp() {
  while (pending.length > 0) await pending.pop()();
}

/** Shadows a property until the test ends. */
export function shadow(object, name, value) {
  const original = Object.getOwnPropertyDescriptor(object, name);
  Object.defineProperty(object, name, { value, configurable: true, writable: true });
  afterTest(() => (original ? Object.defineProperty(object, name, original) : delete object[name]));
}
