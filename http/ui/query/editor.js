// The SPARQL editor, on CodeMirror.
import { missingDeclarations } from "../sparql/text.js";
import { complete, completeIfUseful } from "./completion.js";

export class Editor {
  /** @type {(() => void) | undefined} */
  #unmark;

  /**
   * @param {HTMLElement} place
   * @param {() => void} run
   */
  constructor(place, run) {
    const closeListAndRun = () => {
      this.code.closeHint();
      run();
    };
    this.code = CodeMirror(place, {
      mode: "sparql",
      theme: "trivet",
      lineNumbers: true,
      lineWrapping: true,
      matchBrackets: true,
      screenReaderLabel: "SPARQL query",
      extraKeys: {
        "Ctrl-Enter": closeListAndRun,
        "Cmd-Enter": closeListAndRun,
        "Ctrl-Space": complete,
        "Ctrl-/": "toggleComment",
        "Cmd-/": "toggleComment",
        Tab: false, // It leaves the editor, as everywhere else on the page.
        "Shift-Tab": false,
      },
    });
    this.code.on("change", (_, { origin }) => {
      this.clearError();
      if (origin === "complete") this.declarePrefixes();
    });
    // A text that scrolls is a stop for the Tab key, so that it can be read without moving the cursor.
    const scroller = Object.assign(this.code.getScrollerElement(), { role: "group", ariaLabel: "Text of the query" });
    new ResizeObserver(() => (scroller.tabIndex = scroller.scrollHeight > scroller.clientHeight ? 0 : -1)).observe(scroller);
    this.code.on("inputRead", (code, change) => {
      if (change.origin === "paste" || change.text.join("").includes(":")) this.declarePrefixes();
      if (change.origin !== "paste") completeIfUseful(code);
    });
  }

  get text() {
    return this.code.getValue();
  }

  /** @param {CodeMirror.Doc} document */
  show(document) {
    if (this.code.getDoc() !== document) {
      this.code.closeHint();
      this.clearError();
      this.code.swapDoc(document);
    }
    this.code.refresh();
  }

  declarePrefixes() {
    const missing = missingDeclarations(this.text);
    if (missing) this.code.replaceRange(missing, { line: 0, ch: 0 });
  }

  /**
   * Marks the place that the server's message names, if it names one.
   * @param {string} message
   */
  markError(message) {
    const found = /^line (\d+), column (\d+):/.exec(message);
    if (!found) return;
    const line = Math.min(Number(found[1]), this.code.lineCount()) - 1;
    const text = this.code.getLine(line);
    // The server counts code points, and an error at the very end has no character to mark.
    const column = [...text].slice(0, Number(found[2]) - 1).join("").length;
    const ch = Math.max(Math.min(column, text.length - 1), 0);
    const length = /^\S*/.exec(text.slice(ch))?.[0].length || 1;
    const mark = this.code.markText({ line, ch }, { line, ch: ch + length }, { className: "error-mark" });
    const handle = this.code.addLineClass(line, "background", "error-line");
    this.code.scrollIntoView({ line, ch }, 40);
    this.#unmark = () => {
      mark.clear();
      this.code.removeLineClass(handle, "background", "error-line");
    };
  }

  clearError() {
    this.#unmark?.();
    this.#unmark = undefined;
  }
}
