// All that a search finds.
import { code, html, later, muted, titledView } from "../base/dom.js";
import { counted } from "../base/format.js";
import { resourceNamed } from "../rdf/terms.js";
import { hasTextIndex, search } from "../store/search.js";
import { longList } from "../widgets/list.js";
import { showHit } from "../widgets/picker.js";
import { pageOf } from "../widgets/term.js";

const LABELS_SEARCHED = 2000;
const AT_FIRST = 30;

/** @param {import("../store/search.js").Hit[]} hits */
function showHits(hits) {
  if (!hits.length) return muted("Nothing is called that.");
  return html("div", {},
    html("h2", {}, hits.length === 1 ? "The best match" : `The ${counted(hits.length, "best match", "best matches")}`),
    longList(html("ul", { class: "entries hits" }), hits, AT_FIRST, (hit) =>
      html("li", {}, html("a", { href: pageOf(resourceNamed(hit.iri)) }, ...showHit(hit)))));
}

/** @type {import("../router.js").View} */
export function searchView(parameters, signal) {
  const text = parameters.get("q") ?? "";
  const advice = ["This store has no text index. With ", code("trivet index DB text"), ", searches are faster and ignore accents."];
  return titledView(`Search for “${text}”`,
    html("div", { class: "card" }, later(search(text, { signal, limit: LABELS_SEARCHED }).then(showHits))),
    !hasTextIndex() && muted(...advice));
}
