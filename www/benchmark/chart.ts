// Draws a row's result as bars, one a contender. The longest is the fastest.
import { digits } from "../../bench/harness/markdown.js";
import { whyNoFigure } from "../../bench/harness/outcomes.js";
import { bestPeer, scored } from "../../bench/timebox/scores.js";
import type { RowResult } from "../../bench/timebox/types.js";
import { create } from "../shell/dom.js";
import { suite } from "./suite.js";

const NO_FIGURE = { wrong: "wrong result", failed: "failed", absent: "did not run" };

export function chartOf(result: RowResult): HTMLElement {
  const { work, entrants, scores } = scored(suite, result);
  const least = Math.min(...scores.map(({ ms }) => ms));

  const bars = entrants.map(({ title, role, outcomes }) => {
    const score = scores.find((other) => other.title === title);
    const text = score
      ? `${digits(score.figure)} ${work.unit.name}`
      : NO_FIGURE[whyNoFigure(outcomes) ?? "absent"];
    const track = create("td", { className: "track" }, create("div", { className: role }));
    track.style.setProperty("--share", `${score ? (100 * least) / score.ms : 0}%`);
    return create("tr", {}, create("th", { scope: "row" }, title), track, create("td", {}, text));
  });

  const [ours, peer] = [scores.find(({ role }) => role === "ours"), bestPeer(scores)];
  const verdict = ours && peer ? `${digits(peer.ms / ours.ms)}× the speed of ${peer.title}` : "";
  const caption = create("caption", {}, work.title.replaceAll("`", ""), create("span", {}, verdict));
  return create("table", { className: "figures panel" }, caption, create("tbody", {}, ...bars));
}
