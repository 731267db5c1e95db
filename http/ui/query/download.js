// The Download menu, which saves a query's whole result, however much of it the table shows.
import { html } from "../base/dom.js";
import { spellBytes } from "../base/format.js";
import { isUpdate, yieldsGraph } from "../sparql/text.js";
import { explainBreak, request } from "../store/server.js";
import { menu } from "../widgets/menu.js";
import { alertToast, lastingToast, toast } from "../widgets/toast.js";

/** @typedef {{title: string, format: string, extension: string}} Download */
/** @typedef {{name: string, form: Record<string, string>}} Source The name is for the file. */

const SPREADSHEET = { title: "CSV for spreadsheets", format: "spreadsheet", extension: "csv" };
const ROW_DOWNLOADS = [
  SPREADSHEET,
  { title: "CSV", format: "csv", extension: "csv" },
  { title: "TSV", format: "tsv", extension: "tsv" },
  { title: "JSON", format: "json", extension: "srj" },
  { title: "XML", format: "xml", extension: "srx" },
];
const GRAPH_DOWNLOADS = [
  { title: "Turtle", format: "turtle", extension: "ttl" },
  { title: "N-Triples", format: "ntriples", extension: "nt" },
  { title: "RDF/XML", format: "rdfxml", extension: "rdf" },
  { title: "JSON-LD", format: "jsonld", extension: "jsonld" },
  { title: "TriG", format: "trig", extension: "trig" },
  { title: "N-Quads", format: "nquads", extension: "nq" },
  SPREADSHEET,
];

/**
 * A result that breaks off is not saved.
 * @param {Source} source
 * @param {Download} download
 */
async function save({ name, form }, { format, extension }) {
  const saving = new AbortController();
  const download = `${name}.${extension}`;
  const progress = lastingToast(`Fetching ${download}…`, html("button", { click: () => saving.abort() }, "Cancel"));
  try {
    const response = await request("sparql", { body: new URLSearchParams({ ...form, format }), signal: saving.signal });
    const file = await response.blob().catch(explainBreak);
    const href = URL.createObjectURL(file);
    html("a", { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    toast(`Saved ${spellBytes(file.size)} as ${download}.`);
  } catch (error) {
    if (!saving.signal.aborted) alertToast(`Nothing was saved. ${/** @type {Error} */ (error).message}`);
  }
  progress.remove();
}

/** @param {() => Source} currentSource */
export function downloadMenu(currentSource) {
  return menu("Download", () => {
    const source = currentSource();
    if (isUpdate(source.form.query)) return ["An update has no result to download."];
    return (yieldsGraph(source.form.query) ? GRAPH_DOWNLOADS : ROW_DOWNLOADS).map((download) => ({
      label: download.title,
      choose: () => save(source, download),
    }));
  });
}
