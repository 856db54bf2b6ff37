// Finds a page's elements, with their types checked.

export function byId<T extends Element>(id: string, Type: new () => T): T {
  const element = document.getElementById(id);
  if (!(element instanceof Type)) throw new Error(`The page has no ${Type.name} with the id "${id}".`);
  return element;
}
