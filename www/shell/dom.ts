// Finds and makes a page's elements, with their types checked.

export function byId<T extends Element>(id: string, Type: new () => T): T {
  const element = document.getElementById(id);
  if (!(element instanceof Type)) throw new Error(`The page has no ${Type.name} with the id "${id}".`);
  return element;
}

/** A string among the children goes in as text. */
export function create<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Leaves the same text alone, since a screen reader speaks every change of a status. */
export function setText(id: string, text: string): void {
  const element = byId(id, HTMLElement);
  if (element.textContent !== text) element.textContent = text;
}
