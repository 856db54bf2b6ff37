// Keeps the visitor's work in this browser. Each draft has its own entry, so that two tabs spoil none of each other's.

export interface Draft {
  code: string;
  /** The values of the controls that the visitor has moved. */
  settings: Record<string, number[]>;
}

/** A draft, and what it started as. */
export interface Kept {
  draft: Draft;
  origin: Draft;
}

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null;

export function isDraft(value: unknown): value is Draft {
  if (!isRecord(value) || typeof value.code !== "string" || !isRecord(value.settings)) return false;
  return Object.values(value.settings).every((list) => Array.isArray(list) && list.every(Number.isFinite));
}

export const isUntouched = ({ draft, origin }: Kept) => JSON.stringify(draft) === JSON.stringify(origin);

function parseKept(text: string): Kept | undefined {
  try {
    const { draft, origin } = JSON.parse(text) as Record<string, unknown>;
    if (isDraft(draft) && isDraft(origin)) return { draft, origin };
  } catch {
    // An entry that is not ours is passed over.
  }
}

/** Every method but `watch` throws if the browser refuses storage, and `keep` also if that is full. */
export class Drafts {
  readonly #shownKey: string;
  readonly #prefix: string;

  constructor(page: string) {
    this.#shownKey = `sluice/${page}`;
    this.#prefix = `${this.#shownKey}/`;
  }

  /** The title that was last in the editor, and the drafts by title. */
  read(): { shown: string | null; kept: [string, Kept][] } {
    const kept = Object.entries<string>(localStorage).flatMap(([key, text]): [string, Kept][] => {
      const entry = key.startsWith(this.#prefix) && parseKept(text);
      return entry ? [[key.slice(this.#prefix.length), entry]] : [];
    });
    return { shown: localStorage.getItem(this.#shownKey), kept };
  }

  /** Hears what another tab keeps, or with no `kept` that it has gone back to the sample. */
  watch(hear: (title: string, kept: Kept | undefined) => void): void {
    addEventListener("storage", ({ key, newValue }) => {
      if (key?.startsWith(this.#prefix)) hear(key.slice(this.#prefix.length), parseKept(newValue ?? ""));
    });
  }

  keep(title: string, kept: Kept): void {
    if (isUntouched(kept)) localStorage.removeItem(this.#prefix + title);
    else localStorage.setItem(this.#prefix + title, JSON.stringify(kept));
  }

  markShown(title: string): void {
    localStorage.setItem(this.#shownKey, title);
  }
}
