// Lint rules: the recommended sets, with type information wherever the source is TypeScript.
import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import ts from "typescript-eslint";

export default defineConfig(
  globalIgnores(["build", "dist", "**/pkg", "target"]),
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.browser, ...globals.node } } },
  { files: ["tests/**"], languageOptions: { globals: globals.mocha } },
  {
    files: ["{bench,examples,js,scripts,www}/**/*.ts"],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: {
      parserOptions: {
        project: ["tsconfig.build.json", "tsconfig.json"],
        tsconfigRootDir: import.meta.dirname,
      },
    },
  },
  {
    // wasm-bindgen declares every JS value in pkg/sluice.d.ts as `any`, and js/ is where those get their
    // types. tests/demo/tarball.test.js checks that no `any` reaches the public declarations.
    files: ["js/**/*.ts"],
    rules: {
      "@typescript-eslint/no-unsafe-argument": "off",
      "@typescript-eslint/no-unsafe-assignment": "off",
      "@typescript-eslint/no-unsafe-return": "off",
      "no-restricted-syntax": [
        "error",
        {
          selector:
            "ClassBody:has(CallExpression[callee.name='publish']) > MethodDefinition[kind='method'][key.type='Identifier'] > FunctionExpression > AssignmentPattern",
          message:
            "js/public.ts takes a method's `length` for the most arguments, and a default shortens that.",
        },
      ],
    },
  },
  {
    // These classes take the table's operations from an interface, and define them as they load.
    files: ["js/{context,tensor}.ts"],
    rules: {
      "@typescript-eslint/no-empty-object-type": "off",
      "@typescript-eslint/no-unsafe-declaration-merging": "off",
    },
  },
);
