// A code editor with a menu of samples, each of which keeps its edits. The page supplies the elements `editor`,
// `sample` and `reset`.
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { byId } from "../shell/dom.js";
import { dismiss, messageOf, notify } from "../shell/notices.js";
import { type Draft, Drafts, isUntouched, type Kept } from "./drafts.js";
import "./editor.css";
import { type Behaviour, extensionsFor } from "./extensions.js";

export interface EditorOptions extends Behaviour {
  /** The name under which the browser keeps the drafts. */
  page: string;
  /** Programs by title. A new visitor sees the first. */
  samples: Record<string, string>;
  onChange?: (cause: "edit" | "sample" | "reset") => void;
}

interface Sheet extends Kept {
  /** With its history, from when it was last shown. */
  state?: EditorState;
  /** What Reset took away, until the next change. */
  beforeReset?: Draft;
}

export class Editor {
  readonly view = new EditorView({ parent: byId("editor", HTMLElement) });
  readonly #menu = byId("sample", HTMLSelectElement);
  readonly #resetButton = byId("reset", HTMLButtonElement);
  readonly #sheets = new Map<string, Sheet>();
  readonly #drafts: Drafts;
  readonly #extensions: Extension;
  readonly #onChange: EditorOptions["onChange"];
  #title: string;

  constructor({ page, samples, onChange, ...behaviour }: EditorOptions) {
    this.#drafts = new Drafts(page);
    this.#extensions = [
      extensionsFor(behaviour),
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && this.#edit(state.doc.toString())),
    ];
    for (const [title, code] of Object.entries(samples)) this.#add(title, { code, settings: {} });
    this.#title = this.#menu.value;
    this.#useStorage(() => {
      const { shown, kept } = this.#drafts.read();
      for (const [title, { draft, origin }] of kept) this.#add(title, origin).draft = draft;
      if (shown !== null && this.#sheets.has(shown)) this.#title = shown;
    });
    this.#show();
    this.#onChange = onChange;
    this.#drafts.watch((title, kept) => this.#follow(title, kept));
    this.#menu.addEventListener("change", () => this.#choose(this.#menu.value));
    this.#resetButton.addEventListener("click", () => this.#reset());
  }

  get title(): string {
    return this.#title;
  }

  get draft(): Draft {
    return this.#sheet.draft;
  }

  get isUntouched(): boolean {
    return isUntouched(this.#sheet);
  }

  /** Keeps a control's values with the code. */
  set(key: string, values: number[]): void {
    this.#keep({ ...this.draft, settings: { ...this.draft.settings, [key]: values } });
  }

  /** Shows something as one more sample, or the visitor's edit of it if they have made one. */
  open(title: string, origin: Draft): void {
    this.#add(title, origin);
    this.#choose(title);
  }

  get #sheet(): Sheet {
    return this.#sheets.get(this.#title)!;
  }

  #add(title: string, origin: Draft): Sheet {
    if (!this.#sheets.has(title)) {
      this.#sheets.set(title, { origin, draft: origin });
      this.#menu.append(new Option(title, title));
    }
    return this.#sheets.get(title)!;
  }

  #choose(title: string): void {
    this.#sheet.state = this.view.state;
    this.#title = title;
    this.#show();
    this.#useStorage(() => this.#drafts.markShown(title));
    this.#onChange?.("sample");
  }

  #show(): void {
    const { state, draft } = this.#sheet;
    this.#menu.value = this.#title;
    this.view.setState(state ?? EditorState.create({ doc: draft.code, extensions: this.#extensions }));
    this.view.scrollDOM.scrollTo(0, 0);
    this.#nameReset();
  }

  /** Takes on another tab's draft, which the next change here would otherwise overwrite. */
  #follow(title: string, kept: Kept | undefined): void {
    const sheet = kept ? this.#add(title, kept.origin) : this.#sheets.get(title);
    if (!sheet) return;
    Object.assign(sheet, { draft: kept?.draft ?? sheet.origin, state: undefined, beforeReset: undefined });
    if (title !== this.#title) return;
    this.#show();
    this.#onChange?.("edit");
  }

  #edit(code: string): void {
    this.#keep({ ...this.draft, code });
    this.#onChange?.("edit");
  }

  #reset(): void {
    const { draft, origin, beforeReset } = this.#sheet;
    if (!beforeReset && this.isUntouched) return;
    const next = beforeReset ?? origin;
    // As an edit, so that it is in the history too.
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert: next.code } });
    this.#keep(next, beforeReset ? undefined : draft);
    this.#onChange?.("reset");
  }

  #keep(draft: Draft, beforeReset?: Draft): void {
    const { origin } = Object.assign(this.#sheet, { draft, beforeReset });
    this.#nameReset();
    this.#useStorage(() => {
      this.#drafts.keep(this.#title, { draft, origin });
      this.#drafts.markShown(this.#title);
    });
  }

  #nameReset(): void {
    this.#resetButton.textContent = this.#sheet.beforeReset ? "Undo reset" : "Reset";
  }

  #useStorage(use: () => void): void {
    try {
      use();
      dismiss("drafts");
    } catch (error) {
      notify("drafts", "warning", `This browser is not keeping your edits: ${messageOf(error)}`);
    }
  }
}
