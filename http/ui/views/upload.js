// Adding RDF files to a writable store.
import { errorBox, fill, html, muted, titledView } from "../base/dom.js";
import { spellBytes } from "../base/format.js";
import { expand } from "../rdf/prefixes.js";
import { info } from "../store/info.js";
import { Refusal, filesAsBody } from "../store/server.js";
import { credentials } from "../store/token.js";
import { READ_ONLY, showChanges, write } from "../store/write.js";

/**
 * XMLHttpRequest, since fetch does not report how much has been sent.
 * @param {string} url
 * @param {FormData} body
 * @param {(event: ProgressEvent) => void} onProgress
 * @param {AbortSignal} signal
 * @returns {Promise<import("../store/write.js").Changes>}
 */
async function send(url, body, onProgress, signal) {
  const request = new XMLHttpRequest();
  request.open("POST", url);
  for (const [name, value] of Object.entries(credentials())) request.setRequestHeader(name, value);
  request.upload.onprogress = onProgress;
  signal.onabort = () => request.abort();
  await new Promise((resolve, reject) => {
    request.onload = resolve;
    request.onerror = request.onabort = reject;
    request.send(body);
  });
  if (request.status >= 300) throw new Refusal(request.status, request.responseText);
  return JSON.parse(request.responseText);
}

function uploadForm() {
  /** @type {AbortController | undefined} */
  let running;
  const files = html("input", { type: "file", multiple: true });
  const graph = html("input", { placeholder: "https://example.org/graph" });
  const cancel = html("button", { type: "button", class: "danger", hidden: true, click: () => running?.abort() }, "Cancel");
  const meter = html("progress", { hidden: true, "aria-label": "Upload" });
  const status = html("div", { role: "status" });

  /** @param {ProgressEvent} event */
  function showProgress({ loaded, total }) {
    if (loaded < total) meter.value = loaded / total;
    else meter.removeAttribute("value");
    fill(status, loaded < total ? `Sent ${spellBytes(loaded)} of ${spellBytes(total)}` : "Loading…");
  }

  /** @param {Event} event */
  async function upload(event) {
    event.preventDefault();
    const chosen = [...(files.files ?? [])];
    if (running) return;
    if (!chosen.length) return files.focus();
    const { signal } = (running = new AbortController());
    const name = graph.value.trim();
    const url = name ? `store?${new URLSearchParams({ graph: expand(name) ?? name })}` : "store?dataset";
    meter.hidden = cancel.hidden = false;
    fill(status);
    try {
      const changes = await write(() => send(url, filesAsBody(chosen), showProgress, signal), signal);
      const names = chosen.map((file) => file.name).join(", ");
      fill(status, muted(names), showChanges(changes), html("a", { href: "#overview" }, "See the overview"));
      files.value = ""; // A second press would add their blank nodes again.
    } catch (error) {
      fill(status, errorBox(error));
    }
    meter.hidden = cancel.hidden = true;
    running = undefined;
  }

  return html("form", { class: "card fields", submit: upload },
    muted("Turtle, N-Triples, TriG, N-Quads, RDF/XML or JSON-LD: plain, compressed, or in a tar or zip archive. "
      + "The files are added to what is there, all of them or none."),
    html("label", {}, "Files", files),
    html("label", {},
      html("span", {}, "Named graph", html("small", {}, "empty for the default graph, or the graphs that the files name")),
      graph),
    html("div", { class: "toolbar" }, html("button", { class: "primary" }, "Upload"), cancel, meter),
    status);
}

/** @type {HTMLElement | undefined} It is kept, so that an upload outlasts a look at another view. */
let form;

export function uploadView() {
  return titledView("Upload RDF", !info.writable && html("p", { class: "notice" }, READ_ONLY), (form ??= uploadForm()));
}
