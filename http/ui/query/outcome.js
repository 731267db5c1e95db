// What a tab shows under the editor: the state of its last action, and only that action's output.
import { errorBox, fill, html, later } from "../base/dom.js";
import { spellTime } from "../base/format.js";

/** @typedef {{title: string, render: () => Node | Promise<Node>}} Presentation One way to show a result. */
/**
 * What an action is given.
 * @typedef {object} Run
 * @property {AbortSignal} signal Aborted by Cancel, and when the output is replaced.
 * @property {() => string} elapsed
 * @property {(content: Node) => void} show
 * @property {(presentations: Presentation[], preferred: string) => void} offer
 */

export class Outcome {
  /** Whether an action is under way. */
  isRunning = false;
  /** @type {string | undefined} The text that the output is for. */
  text;
  #action = new AbortController();
  /** The title of the presentation that the user last chose. */
  #chosen = "";
  #status = html("span", { class: "status", role: "status" });
  #outdated = html("span", { class: "outdated", hidden: true });
  #cancel = html("button", { class: "danger", hidden: true, click: () => this.abort() }, "Cancel");
  #switches = html("span", { class: "switches" });
  #output = html("div", { class: "output" });
  element = html("section", { class: "card flush", "aria-label": "Outcome", hidden: true },
    html("div", { class: "toolbar" }, this.#status, this.#outdated, html("span", { class: "spring" }), this.#cancel, this.#switches),
    this.#output);

  abort() {
    this.#action.abort();
  }

  /**
   * Ends the last action, and takes its output away.
   * @param {string} text What the next one is about.
   */
  begin(text) {
    this.abort();
    this.#action = new AbortController();
    this.compareWith((this.text = text), true);
    this.#setRunning(false);
    this.#show();
  }

  /**
   * @param {string} text What the editor has now.
   * @param {boolean} infersAlike Whether the Inferred box is as it was.
   */
  compareWith(text, infersAlike) {
    const isEdited = this.text?.trim() !== text.trim();
    fill(this.#outdated, isEdited ? "The text has been edited since" : "Inferred has been switched since");
    this.#outdated.hidden = this.text === undefined || (!isEdited && infersAlike);
  }

  /** @param {import("../base/dom.js").Child[]} message */
  say(...message) {
    this.element.hidden = false;
    fill(this.#status, ...message);
  }

  /**
   * Takes over from any action that is running.
   * @param {string} text
   * @param {(run: Run) => Promise<string>} action Resolves to a message for the status line.
   * @returns {Promise<Error | undefined>} Why it failed.
   */
  async perform(text, action) {
    this.begin(text);
    const own = this.#action;
    const { signal } = own;
    const started = performance.now();
    const elapsed = () => spellTime(performance.now() - started);
    const clock = html("span", { "aria-hidden": "true" });
    const ticker = setInterval(() => fill(clock, `${((performance.now() - started) / 1000).toFixed(1)} s`), 100);
    this.#setRunning(true);
    this.say("Running… ", clock);
    try {
      const summary = await action({
        signal, elapsed,
        show: (content) => this.#action === own && this.#show(content),
        offer: (presentations, preferred) => signal.aborted || this.#offer(presentations, preferred),
      });
      if (this.#action === own) this.say(summary);
    } catch (error) {
      if (this.#action !== own) return undefined;
      this.say(signal.aborted ? `Cancelled after ${elapsed()}` : "Failed");
      if (error !== signal.reason) this.#show(errorBox(error));
      return /** @type {Error} */ (error);
    } finally {
      clearInterval(ticker);
      if (this.#action === own) this.#setRunning(false);
    }
    return undefined;
  }

  /** @param {boolean} isRunning */
  #setRunning(isRunning) {
    this.isRunning = isRunning;
    this.#cancel.hidden = !isRunning;
  }

  /** @param {Node} [content] */
  #show(content) {
    fill(this.#switches);
    fill(this.#output, content);
  }

  /**
   * @param {Presentation[]} presentations
   * @param {string} preferred Unless the user has chosen one of them before.
   */
  #offer(presentations, preferred) {
    /** @type {Map<Presentation, Node>} */
    const rendered = new Map();
    /** @param {Presentation} chosen */
    const present = (chosen) => {
      buttons.forEach((button, index) => (button.ariaPressed = String(presentations[index] === chosen)));
      const content = rendered.get(chosen) ?? later(Promise.resolve().then(chosen.render));
      rendered.set(chosen, content);
      fill(this.#output, content);
    };
    const buttons = presentations.map((each) => html("button", { click: () => ((this.#chosen = each.title), present(each)) }, each.title));
    fill(this.#switches, ...(buttons.length > 1 ? buttons : []));
    const titled = (/** @type {string} */ wanted) => presentations.find(({ title }) => title === wanted);
    present(titled(this.#chosen) ?? titled(preferred) ?? presentations[0]);
  }
}
