// A code editor with a menu of samples. The page supplies the elements `editor` and `sample`.
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import {
  bracketMatching,
  HighlightStyle,
  indentOnInput,
  StreamLanguage,
  type StreamParser,
  syntaxHighlighting,
} from "@codemirror/language";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { byId } from "../shell/dom.js";
import "./editor.css";

export interface EditorOptions {
  label: string;
  language: StreamParser<unknown>;
  /** Programs by title. The first is shown. */
  samples: Record<string, string>;
  extensions?: Extension;
  /** Hears of an edit, and of another sample being chosen. */
  onChange?: (cause: "edit" | "sample") => void;
  /** Hears of Ctrl+Enter. */
  onRun: () => void;
}

const COLOURS = HighlightStyle.define([
  { tag: tags.comment, class: "code-comment" },
  { tag: tags.keyword, class: "code-keyword" },
  { tag: [tags.typeName, tags.standard(tags.variableName)], class: "code-type" },
  { tag: [tags.number, tags.atom, tags.bool], class: "code-number" },
  { tag: [tags.string, tags.meta], class: "code-string" },
]);

export function openEditor({
  label,
  language,
  samples,
  extensions = [],
  onChange,
  onRun,
}: EditorOptions): EditorView {
  const shared = [
    lineNumbers(),
    history(),
    indentOnInput(),
    bracketMatching(),
    highlightSpecialChars(),
    StreamLanguage.define(language),
    syntaxHighlighting(COLOURS),
    // Tab is left unbound, so that it always moves on to the next control.
    keymap.of([{ key: "Mod-Enter", run: () => (onRun(), true) }, ...defaultKeymap, ...historyKeymap]),
    EditorView.contentAttributes.of({ "aria-label": label, "aria-describedby": "keys" }),
    EditorView.updateListener.of(({ docChanged }) => docChanged && onChange?.("edit")),
    extensions,
  ];
  // Each sample keeps its edits and their history, so that choosing another loses nothing.
  const drafts = Object.values(samples).map((doc) => EditorState.create({ doc, extensions: shared }));
  let shown = 0;
  const view = new EditorView({ state: drafts[shown], parent: byId("editor", HTMLElement) });

  const menu = byId("sample", HTMLSelectElement);
  menu.append(...Object.keys(samples).map((title) => new Option(title)));
  menu.addEventListener("change", () => {
    drafts[shown] = view.state;
    shown = menu.selectedIndex;
    view.setState(drafts[shown]);
    view.scrollDOM.scrollTo(0, 0);
    onChange?.("sample");
  });
  return view;
}
