// Bundles and serves the demo: one entry and one HTML file for each page in www/pages.js.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { EsbuildPlugin } from "esbuild-loader";
import HtmlWebpackPlugin from "html-webpack-plugin";
import { pages } from "./www/pages.js";
import { pyodidePlugin } from "./www/python/pyodide-plugin.js";

const at = (path) => fileURLToPath(new URL(path, import.meta.url));

export default (_, { mode }) => ({
  context: at("www"),
  entry: Object.fromEntries(pages.map(({ folder }) => [folder, `./${folder}/main.ts`])),
  output: { path: at("build/www"), clean: true },
  devtool: mode === "development" && "source-map",
  optimization: {
    minimizer: [new EsbuildPlugin({ target: "es2022", css: true })],
    // What pages have in common is downloaded once.
    splitChunks: { chunks: "all" },
  },
  stats: "minimal",
  // The test of the packed tarball holds the size budget, gzipped, as it is downloaded.
  performance: false,
  experiments: { css: true },
  resolve: { extensionAlias: { ".js": [".ts", ".js"] } },
  module: {
    rules: [
      { test: /\.ts$/, loader: "esbuild-loader", options: { target: "es2022" } },
      { test: /\.(py|wgsl)$/, type: "asset/source" },
      // package.json says that nothing has side effects, which is true of the package but not of a style sheet.
      { test: /\.css$/, sideEffects: true },
    ],
  },
  plugins: [
    pyodidePlugin,
    ...pages.map(
      (page) =>
        new HtmlWebpackPlugin({
          filename: page.file,
          chunks: [page.folder],
          template: "shell/page.ejs",
          templateParameters: (compilation) => {
            const parts = (page.parts ?? [page.folder]).map((folder) => at(`www/${folder}/content.html`));
            compilation.fileDependencies.addAll(parts);
            return { page, pages, content: parts.map((part) => readFileSync(part, "utf8")).join("") };
          },
        }),
    ),
  ],
  // WebGPU needs a secure context, which loopback is.
  devServer: { host: "127.0.0.1", static: false, hot: false },
});
