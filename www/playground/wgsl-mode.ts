// Teaches the editor enough WGSL to colour and indent it.
import { clike } from "@codemirror/legacy-modes/mode/clike";

const words = (text: string) => Object.fromEntries(text.split(" ").map((word) => [word, true]));

const vectors = ["2", "3", "4"].flatMap((size) => ["", "f", "h", "i", "u"].map((end) => `vec${size}${end}`));

export const wgsl = clike({
  name: "wgsl",
  keywords: words(
    "alias break case const const_assert continue continuing default else enable fn for if let loop override " +
      "return struct switch var while",
  ),
  types: words(
    `array atomic bool f16 f32 i32 ptr sampler texture_2d texture_storage_2d u32 ${vectors.join(" ")}`,
  ),
  atoms: words("false true"),
  indentStatements: false,
  hooks: { "@": (stream: { eatWhile(pattern: RegExp): boolean }) => (stream.eatWhile(/\w/), "meta") },
});
