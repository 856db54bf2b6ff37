// Rebuilds a call's arguments from the flat form that python/sluice_gpu/_host.py gives them.
// Pyodide converts numbers and strings far faster than lists and dicts, and leaves no proxy of them to free.

/**
 * Each letter of `signature` is a step: `v` takes a value, `#` takes an object's id, `[` and `{` open a list
 * and a record of alternating keys and values, and `.` closes one. @internal
 */
export function unflatten(
  signature: string,
  values: unknown[],
  objectOf: (id: number) => unknown,
): unknown[] {
  let step = 0;
  let taken = 0;
  const list = (): unknown[] => {
    const items = [];
    for (let letter; (letter = signature[step++]) && letter !== ".";) {
      if (letter === "v") items.push(values[taken++]);
      else if (letter === "#") items.push(objectOf(values[taken++] as number));
      else items.push(letter === "[" ? list() : record(list()));
    }
    return items;
  };
  return list();
}

function record(items: unknown[]): object {
  return Object.fromEntries(items.flatMap((key, at) => (at % 2 ? [] : [[key as string, items[at + 1]]])));
}
