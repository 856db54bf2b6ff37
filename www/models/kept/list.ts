// Lists every model that this browser keeps, from whichever address, and deletes one when asked.
import { describeProgress } from "../../../examples/progress.js";
import { byId, create } from "../../shell/dom.js";
import { keepFocus } from "../../shell/keyboard.js";
import { messageOf, notify } from "../../shell/notices.js";
import { openCache } from "../store.js";
import "./kept.css";

/** A file's folder, or the first part of its GGUF file. A query is left out, as it may be a secret. */
function modelOf({ url }: Request): string {
  const { origin, pathname } = new URL(url);
  const isGguf = /\.gguf$/i.test(pathname);
  return (
    origin +
    (isGguf ? pathname.replace(/-\d{5}(?=-of-\d{5}\.gguf$)/i, "-00001") : pathname.replace(/[^/]*$/, ""))
  );
}

async function deleteModel(model: string): Promise<void> {
  const cache = await openCache();
  for (const request of await cache.keys()) if (modelOf(request) === model) await cache.delete(request);
}

/** The bytes of each model. */
async function keptModels(): Promise<Map<string, number>> {
  const [cache, models] = [await openCache(), new Map<string, number>()];
  for (const request of await cache.keys()) {
    const file = await (await cache.match(request))?.blob();
    models.set(modelOf(request), (models.get(modelOf(request)) ?? 0) + (file?.size ?? 0));
  }
  return models;
}

function itemFor([model, bytes]: [string, number]): HTMLElement {
  const size = create("span", { role: "status", tabIndex: -1 }, describeProgress(bytes, 0, "bytes"));
  const button = create("button", { type: "button", ariaLabel: `Delete ${model}` }, "Delete");
  // The row stays, or the next one's Delete would move under the pointer.
  function deleted(): void {
    size.textContent = "Deleted";
    keepFocus(() => (button.disabled = true), size);
  }
  button.addEventListener("click", () => {
    deleteModel(model).then(deleted, (error) =>
      notify("kept", "error", `It could not be deleted: ${messageOf(error)}`, button),
    );
  });
  const address = create("span", { className: "address" }, model);
  return create("li", {}, create("div", { className: "row" }, address, size, button));
}

export async function showKept(): Promise<void> {
  // A browser that forbids the cache keeps nothing.
  const models = await keptModels().catch(() => []);
  byId("kept", HTMLElement).replaceChildren(...[...models].map(itemFor));
}
