// The search page: ranks the visitor's lines against a query.
import { Embedder, MINILM, MOST_TOKENS } from "../../examples/minilm/embedder.js";
import { linesOf, type Match, Search } from "../../examples/minilm/search.js";
import { offerModel } from "../models/panel.js";
import { offerProfiler } from "../profiler/panel.js";
import { byId, create } from "../shell/dom.js";
import { startPage } from "../shell/shell.js";
import "./search.css";

const MOST_SHOWN = 20;

function itemFor({ line, score }: Match, wasCut: boolean): HTMLElement {
  const item = create(
    "li",
    { className: "bar" },
    create("data", { value: String(score) }, (Math.round(score * 100) / 100).toFixed(2)),
    create("span", { dir: "auto" }, line),
  );
  if (wasCut) item.append(create("small", {}, "cut"));
  item.style.setProperty("--share", `${Math.max(score, 0) * 100}%`);
  return item;
}

const count = (lines: number) => `${lines} ${lines === 1 ? "line" : "lines"}`;

function limitsMet(search: Search, query: string, matches: Match[]): string[] {
  const cut = matches.filter(({ line }) => search.wasCut(line)).length;
  const texts = [search.wasCut(query) && "the query", cut > 0 && count(cut)].filter(Boolean);
  const limits = [];
  if (matches.length > MOST_SHOWN) limits.push(`The best ${MOST_SHOWN} are shown.`);
  if (texts.length > 0)
    limits.push(`Only the first ${MOST_TOKENS} tokens of ${texts.join(" and of ")} count.`);
  return limits;
}

void startPage((gpu) => {
  const slot = offerModel({
    url: MINILM,
    hint: "Load downloads 91 MB once, and this browser keeps it.",
    load: async (files, job) => new Search(await Embedder.load(gpu, files, job)),
  });

  byId("ask", HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    slot.run("Searching…", async (search, job) => {
      const list = byId("matches", HTMLElement);
      const lines = linesOf(byId("lines", HTMLTextAreaElement).value);
      list.replaceChildren();
      if (lines.length === 0) return "There are no lines to search. Type or paste some.";
      const [query, start] = [byId("query", HTMLInputElement).value, performance.now()];
      const matches = await search.rank(query, lines, job);
      list.append(...matches.slice(0, MOST_SHOWN).map((match) => itemFor(match, search.wasCut(match.line))));
      const searched = `Searched ${count(matches.length)} in ${Math.round(performance.now() - start)} ms.`;
      return [searched, ...limitsMet(search, query, matches)].join(" ");
    });
  });
  offerProfiler(gpu);
  return slot;
});
