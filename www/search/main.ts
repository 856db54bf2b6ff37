// The search page: ranks the visitor's lines against a query.
import { Embedder, MINILM } from "../../examples/minilm/embedder.js";
import { linesOf, type Match, Search } from "../../examples/minilm/search.js";
import { ModelPanel } from "../models/panel.js";
import { offerProfiler } from "../profiler/panel.js";
import { byId, create } from "../shell/dom.js";
import { startPage } from "../shell/shell.js";
import "./search.css";

const MOST_SHOWN = 20;

function itemFor({ line, score }: Match): HTMLElement {
  const item = create(
    "li",
    { className: "bar" },
    create("data", { value: String(score) }, (Math.round(score * 100) / 100).toFixed(2)),
    create("span", { dir: "auto" }, line),
  );
  item.style.setProperty("--share", `${Math.max(score, 0) * 100}%`);
  return item;
}

void startPage((gpu) => {
  const panel = new ModelPanel({
    url: MINILM,
    megabytes: 91,
    load: async (files, job) => new Search(await Embedder.load(gpu, files, job)),
  });

  byId("ask", HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    void panel.run("Searching…", async (search, job) => {
      const list = byId("matches", HTMLElement);
      const lines = linesOf(byId("lines", HTMLTextAreaElement).value);
      list.replaceChildren();
      if (lines.length === 0) return "There are no lines to search. Type or paste some.";
      const start = performance.now();
      const matches = await search.rank(byId("query", HTMLInputElement).value, lines, job);
      list.append(...matches.slice(0, MOST_SHOWN).map(itemFor));
      const count = `${matches.length} ${matches.length === 1 ? "line" : "lines"}`;
      return `Searched ${count} in ${Math.round(performance.now() - start)} ms.`;
    });
  });
  offerProfiler(gpu);
  return panel;
});
