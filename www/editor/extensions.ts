// How the editor behaves and colours its code.
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import {
  bracketMatching,
  HighlightStyle,
  indentOnInput,
  StreamLanguage,
  type StreamParser,
  syntaxHighlighting,
} from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";

export interface Behaviour {
  label: string;
  language: StreamParser<unknown>;
  extensions?: Extension;
  /** Hears of Ctrl+Enter, or Cmd+Enter on a Mac. */
  onRun: () => void;
}

const COLOURS = HighlightStyle.define([
  { tag: tags.comment, class: "code-comment" },
  { tag: tags.keyword, class: "code-keyword" },
  { tag: [tags.typeName, tags.standard(tags.variableName)], class: "code-type" },
  { tag: [tags.number, tags.atom, tags.bool], class: "code-number" },
  { tag: [tags.string, tags.meta], class: "code-string" },
]);

export function extensionsFor({ label, language, extensions = [], onRun }: Behaviour): Extension {
  return [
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
    extensions,
  ];
}
