// Shows what is wrong with the visitor's kernel: below the editor, and at its line if it has one.
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import type { EditorView } from "@codemirror/view";
import { SluiceError } from "sluice-gpu";
import { byId, setText } from "../shell/dom.js";
import { messageOf } from "../shell/notices.js";

/** An error with a place ends by quoting its line, and a caret. The editor shows both better. */
function describe(error: unknown): string {
  const lines = messageOf(error).split("\n");
  return (error instanceof SluiceError && error.line ? lines.slice(0, -2) : lines).join("\n").trim();
}

function marksOf({ state }: EditorView, error: unknown): Diagnostic[] {
  if (!(error instanceof SluiceError) || !error.line || error.line > state.doc.lines) return [];
  const line = state.doc.line(error.line);
  const from = Math.min(line.from + (error.column ?? 1) - 1, line.to);
  const to = Math.max(state.wordAt(from)?.to ?? 0, Math.min(from + 1, line.to));
  return [{ from, to, severity: "error", message: describe(error) }];
}

/** With no error, takes the last one away. */
export function showProblem(editor: EditorView, error?: unknown): void {
  editor.dispatch(setDiagnostics(editor.state, marksOf(editor, error)));
  setText("problem", error ? describe(error) : "");
  byId("problem", HTMLElement).hidden = !error;
}
