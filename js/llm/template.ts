// Messages to a prompt, by the model's own chat template.

import { fail, isObject, messageOf, shown } from "./checks.js";
import { Template } from "./libraries.js";
import type { Tokenizer } from "./tokenizer.js";
import type { Message } from "./types.js";

export interface ChatFormat {
  source: string | undefined;
  /** The names of tokens, as a template knows them. */
  bos_token: string;
  eos_token: string;
}

/** For a model with no template, by the token that starts a turn. Gemma's user also speaks for the system. */
const USUAL = {
  "<|im_start|>":
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}" +
    "{{ '<|im_start|>assistant\\n' }}",
  "<start_of_turn>":
    "{% for message in messages %}{% if loop.first or loop.previtem.role != 'system' %}" +
    "<start_of_turn>{{ 'model' if message.role == 'assistant' else 'user' }}\n{% endif %}" +
    "{{ message.content + '\\n\\n' if message.role == 'system' else message.content | trim + '<end_of_turn>\\n' }}" +
    "{% endfor %}{{ '<start_of_turn>model\\n' }}",
};

function checkMessages(messages: unknown): asserts messages is Message[] {
  if (!Array.isArray(messages) || messages.length === 0)
    fail("invalid-argument", `A conversation is an array of one message or more, not ${shown(messages)}.`);
  for (const [index, message] of messages.entries()) {
    for (const field of ["role", "content"]) {
      const value = isObject(message) ? message[field] : undefined;
      if (typeof value !== "string")
        fail("invalid-argument", `The ${field} of message ${index} must be a string, not ${shown(value)}.`);
    }
  }
}

/** The template is parsed at its first use, so that a model whose template is faulty can still continue text. */
export function promptWriter({ source, ...names }: ChatFormat, tokenizer: Tokenizer) {
  let template: Template | undefined;

  function parse(): Template {
    const text = source ?? Object.entries(USUAL).find(([token]) => tokenizer.idOf(token) !== undefined)?.[1];
    if (text === undefined)
      fail(
        "unsupported",
        "This model has no chat template. Use generate(), or its instruction-tuned version.",
      );
    try {
      return new Template(text);
    } catch (error) {
      fail("unsupported", `The model's chat template cannot be read: ${messageOf(error)}`);
    }
  }

  /** A template may print any text of a message, such as a tool's arguments and their names. */
  function plain(value: unknown): unknown {
    if (typeof value === "string") return tokenizer.plain(value);
    if (Array.isArray(value)) return value.map(plain);
    return isObject(value)
      ? Object.fromEntries(Object.entries(value).map(plain) as [string, unknown][])
      : value;
  }

  return (given: unknown): number[] => {
    checkMessages(given);
    template ??= parse();
    try {
      const messages = given.map((message) =>
        plain({ ...message, role: message.role, content: message.content }),
      );
      return tokenizer.encode(template.render({ ...names, messages, add_generation_prompt: true }));
    } catch (error) {
      fail("invalid-argument", `The model's chat template refuses these messages: ${messageOf(error)}`);
    }
  };
}
