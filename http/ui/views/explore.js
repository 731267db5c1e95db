// A drawing of one resource's neighbours, or of the shortest paths between two.
import { code, errorBox, fill, html, joined, later, linkTo } from "../base/dom.js";
import { counted } from "../base/format.js";
import { Drawing } from "../drawing/drawing.js";
import { RDF } from "../rdf/namespaces.js";
import { resourceNamed } from "../rdf/terms.js";
import { MAX_PATHS, isInStore, shortestPaths } from "../store/paths.js";
import { Picker } from "../widgets/picker.js";
import { inferenceMark } from "../widgets/proof.js";
import { showName, showTerm } from "../widgets/term.js";

const MAX_DRAWN_STEPS = 300;

/** @typedef {import("../rdf/terms.js").Term} Term */
/** @typedef {{from: string, to: string} & import("../store/paths.js").PathOptions} Question Either end may be empty. */

/** @param {Question} question */
const addressOf = ({ from, to, isDirected, except }) =>
  linkTo("explore", { iri: from, ...(to && { to, except: except.join(" ") }), ...(isDirected && { directed: "" }) });

/** @param {import("../base/dom.js").Child[]} text */
const verdict = (...text) => html("p", { class: "verdict", role: "status" }, ...text);

/**
 * @param {Term} from
 * @param {import("../store/paths.js").Path} path
 */
function showPath(from, path) {
  return html("li", {}, showTerm(from), ...path.flatMap(({ triple, node }) => {
    const [before, after] = triple[2].source === node.source ? [" —", "→ "] : [" ←", "— "];
    return [html("span", { class: "predicate" }, before, showTerm(triple[1]), inferenceMark(triple), after), showTerm(node)];
  }));
}

/**
 * Links that leave out a predicate that the paths use, or take back one that is left out.
 * @param {Question} question
 * @param {import("../store/paths.js").Path[]} paths
 */
function predicateChoices(question, paths) {
  const { except } = question;
  const used = [...new Set(paths.flat().map(({ triple }) => triple[1].value))];
  /** @type {(iri: string, except: string[]) => HTMLElement} */
  const link = (iri, except) => html("a", { class: "button", href: addressOf({ ...question, except }) }, showName(iri));
  /** @type {(title: string, links: HTMLElement[]) => HTMLElement | false} */
  const group = (title, links) => links.length > 0 && html("div", { class: "actions" }, html("span", { class: "status" }, title), ...links);
  return html("div", { class: "toolbar choices" },
    group("Search without", used.map((iri) => link(iri, [...except, iri]))),
    group("Also follow", except.map((iri) => link(iri, except.filter((other) => other !== iri)))));
}

/**
 * @param {Question} question
 * @param {AbortSignal} signal
 */
async function showPaths(question, signal) {
  const [from, to] = [question.from, question.to].map(resourceNamed);
  if (from.source === to.source) return verdict("Both ends are the same resource.");
  const found = await shortestPaths(from, to, question, signal);
  const paths = found.slice(0, MAX_PATHS);
  const choices = predicateChoices(question, paths);
  if (!paths.length) {
    const { isDirected, except } = question;
    return html("div", {},
      verdict("There is no path from ", showTerm(from), " to ", showTerm(to), isDirected && " that follows the arrows",
        except.length > 0 && " without ", ...joined(except.map((iri) => showName(iri)), () => " or "), "."),
      choices);
  }
  const steps = paths[0].length;
  const drawing = steps * paths.length <= MAX_DRAWN_STEPS && new Drawing();
  if (drawing) drawing.drawPaths(from, paths);
  return html("div", {},
    verdict(`${counted(paths.length, "shortest path")} of ${counted(steps, "step")}${found.length > MAX_PATHS ? ". There are more." : ""}`),
    choices,
    drawing && drawing.element,
    html("ol", { class: "paths" }, ...paths.map((path) => showPath(from, path))));
}

/**
 * @param {Question} question
 * @param {AbortSignal} signal
 */
async function answer(question, signal) {
  const ends = [question.from, question.to].filter(Boolean).map(resourceNamed);
  if (!ends.length) return verdict("Pick a resource to draw its neighbours, or two to see how they are connected.");
  for (const end of ends) {
    if (!(await isInStore(end))) return verdict(code(end.value), " is not the subject or object of any statement.");
  }
  if (ends.length === 2) return showPaths(question, signal);
  const drawing = new Drawing();
  await drawing.drawAround(ends[0]);
  return drawing.element;
}

/** @type {import("../router.js").View} */
export function exploreView(parameters, signal) {
  /** @type {Question} */
  const question = {
    from: parameters.get("iri") ?? "",
    to: parameters.get("to") ?? "",
    isDirected: parameters.has("directed"),
    // By way of their class, any two of its instances would be two steps apart.
    except: (parameters.get("except") ?? `${RDF}type`).split(" ").filter(Boolean),
  };
  const pickers = [new Picker("From", "A name or an IRI", ask), new Picker("To", "Another, for the paths between them", ask)];
  const directed = html("input", { type: "checkbox" });
  const problem = html("div");

  function showQuestion() {
    pickers[0].set(question.from);
    pickers[1].set(question.to);
    directed.checked = question.isDirected;
    fill(problem);
  }

  async function ask() {
    try {
      const [from, to] = await Promise.all(pickers.map((picker) => picker.resolve()));
      location.hash = addressOf({ ...question, from, to, isDirected: directed.checked });
      showQuestion(); // Back returns to this form, which must then match its drawing.
    } catch (error) {
      fill(problem, errorBox(error));
    }
  }

  showQuestion();
  return html("div", { class: "stack" },
    html("h1", { class: "unseen" }, "Explore"),
    html("form", { class: "toolbar ends", submit: (event) => (event.preventDefault(), ask()) },
      ...pickers.map(({ element }) => element),
      html("label", {}, directed, "Follow the arrows"),
      html("button", { class: "primary" }, "Draw")),
    problem,
    html("div", { class: "card flush tall" }, later(answer(question, signal))));
}
