// The query view: the tabs, the editor, its buttons, and the outcome of the last action.
//
// The address is a link to the text that the tab last ran. The entry in the browser's history also
// names the tab, so a reload or Back returns to that tab, and only a link from elsewhere opens a new one.
import { fill, html, linkTo } from "../base/dom.js";
import { recall, remember } from "../base/storage.js";
import { callsRemoteService, isUpdate, missingDeclarations } from "../sparql/text.js";
import { info } from "../store/info.js";
import { anywhere, sampleQuery } from "../store/starters.js";
import { UnknownOutcome } from "../store/write.js";
import { copy, toast } from "../widgets/toast.js";
import * as actions from "./actions.js";
import { downloadMenu } from "./download.js";
import { Editor } from "./editor.js";
import { addToHistory, historyMenu } from "./history.js";
import { Outcome } from "./outcome.js";
import { markSent, wasSent } from "./sent-updates.js";
import { TabBar } from "./tab-bar.js";
import { changeTab, closeTabs, createTab, findTab, isSaved, openTabs, watchTabs } from "./tabs.js";

const MAX_LINKED_LENGTH = 100_000;

/** @typedef {import("./tabs.js").Tab} Tab */
/**
 * What a tab has in this window, beside what is stored.
 * @typedef {object} Session
 * @property {Tab} tab
 * @property {CodeMirror.Doc} document With its cursor and its steps to undo.
 * @property {Outcome} outcome
 * @property {boolean} [isUpdating]
 * @property {boolean} [ranAsserted] The tab's setting when the outcome's action began.
 */

export class QueryView {
  /** @type {Map<Tab, Session>} */
  #sessions = new Map();
  /** @type {Tab | undefined} */
  #tab;
  #editor;
  #tabBar = new TabBar({ select: (tab) => this.#goTo(tab), close: (tabs) => this.#close(tabs), add: () => this.#goTo(createTab("")) });
  #unsaved = html("p", { class: "error", role: "alert", hidden: true },
    "The browser’s storage is full or switched off, so this tab is not saved.");
  #mode = html("select", { "aria-label": "Mode", title: "How the query finds neighbours" },
    html("option", { value: "" }, "Default mode"),
    ...["auto", "relational", "native"].map((mode) => html("option", { value: mode }, mode[0].toUpperCase() + mode.slice(1))));
  /** @type {HTMLInputElement} */
  #infers = html("input", { type: "checkbox", change: () => changeTab(this.#current.tab, { asserted: !this.#infers.checked }) });
  #inference = html("label", { title: "Include what the store’s rules conclude" }, this.#infers, "Inferred");
  #outcomePlace = html("div");

  constructor() {
    const place = html("div", { class: "editor" });
    this.#editor = new Editor(place, () => this.#run());
    watchTabs(() => this.#reflectTabs());
    const toolbar = html("div", { class: "toolbar" },
      actionButton("Run", { class: "primary", title: "Ctrl-Enter" }, () => this.#run()),
      actionButton("Plan", { title: "Run it, and show each operator’s rows and time" }, () => this.#examine(actions.plan)),
      actionButton("Compare", { title: "Run it by each join method and natively" }, () => this.#examine(actions.compare)),
      this.#mode, this.#inference, html("span", { class: "spring" }),
      historyMenu((text) => this.#goTo(tabWith(text)), (tab) => this.#goTo(tab)),
      actionButton("Share", {}, () => this.#share()),
      downloadMenu(() => ({ name: this.#current.tab.name, form: this.#form() })));
    this.element = html("div", { class: "stack" },
      html("h1", { class: "unseen" }, "Query"),
      html("section", { class: "card flush", "aria-label": "Editor" }, this.#tabBar.element, place, this.#unsaved, toolbar),
      this.#outcomePlace);
  }

  /**
   * Shows the tab of the history's entry, or else the text of the link.
   * @param {URLSearchParams} parameters
   */
  open(parameters) {
    const linked = parameters.get("q")?.replace(/\r\n?/g, "\n");
    const text = linked && missingDeclarations(linked) + linked;
    const returnedTo = findTab(history.state?.tab);
    const tab = returnedTo ?? (text ? tabWith(text, parameters.get("name")) : this.#lastUsedTab());
    if (!returnedTo && parameters.get("infer") === "false") changeTab(tab, { asserted: true });
    this.#inference.hidden = !info.store.rules;
    this.#select(tab);

    const { outcome } = this.#current;
    if (text === tab.text && !outcome.isRunning && (outcome.text === undefined || !returnedTo)) {
      const risk = isUpdate(text) ? "holds an update" : callsRemoteService(text) && "calls another server";
      if (!risk) this.#perform(actions.query);
      else if (wasSent(text)) this.#offerToResend();
      else if (outcome.text === undefined) outcome.say(`This text ${risk}, and has not been run by opening it. Read it before you run it.`);
    }
    history.replaceState({ ...history.state, tab: tab.id }, "", addressOf(outcome.text ?? text));
  }

  get #current() {
    const tab = /** @type {Tab} */ (this.#tab);
    let session = this.#sessions.get(tab);
    if (!session) {
      const document = CodeMirror.Doc(tab.text, "sparql");
      CodeMirror.on(document, "change", () => document.getValue() !== tab.text && changeTab(tab, { text: document.getValue() }));
      this.#sessions.set(tab, (session = { tab, document, outcome: new Outcome() }));
    }
    return session;
  }

  #lastUsedTab() {
    const last = this.#tab ?? findTab(recall("current-tab", ""));
    return last && !last.closed ? last : (openTabs().at(-1) ?? createTab(sampleQuery("*", anywhere("?s ?p ?o"))));
  }

  /** @param {Tab} tab */
  #select(tab) {
    this.#tab = tab;
    if (tab.closed) changeTab(tab, { closed: undefined });
    remember("current-tab", tab.id);
    fill(this.#outcomePlace, this.#current.outcome.element);
    this.#editor.show(this.#current.document);
    this.#reflectTabs();
    this.#tabBar.revealCurrent();
    // On a touch screen, the focus would bring up a keyboard over the result.
    if (!matchMedia("(pointer: coarse)").matches) this.#editor.code.focus();
  }

  /** @param {Tab} tab Back returns to the one before. */
  #goTo(tab) {
    if (tab === this.#tab) return;
    this.#select(tab);
    history.pushState({ tab: tab.id }, "", addressOf(this.#current.outcome.text));
  }

  /** @param {Tab[]} tabs */
  #close(tabs) {
    const open = openTabs();
    const { tab } = this.#current;
    const staying = open.filter((other) => !tabs.includes(other));
    if (tabs.includes(tab)) this.#goTo(staying[open.indexOf(tab)] ?? staying.at(-1) ?? createTab(""));
    closeTabs(tabs);
    this.#editor.code.focus();
  }

  /** Follows the stored tabs, which another window may have changed. */
  #reflectTabs() {
    for (const [tab, { document, outcome, isUpdating, ranAsserted }] of this.#sessions) {
      if (document.getValue() !== tab.text) document.setValue(tab.text);
      outcome.compareWith(tab.text, Boolean(tab.asserted) === Boolean(ranAsserted));
      if (!tab.closed || tab === this.#tab || isUpdating) continue;
      outcome.abort();
      this.#sessions.delete(tab);
    }
    if (!this.#tab) return;
    if (this.#tab.closed) {
      this.#select(this.#lastUsedTab());
      return;
    }
    this.#tabBar.show(this.#tab);
    this.#unsaved.hidden = isSaved(this.#tab);
    this.#infers.checked = !this.#tab.asserted;
  }

  /** @returns {Record<string, string>} */
  #form() {
    this.#editor.declarePrefixes();
    const mode = this.#mode.value;
    return { query: this.#editor.text, ...(mode && { mode }), ...(!this.#infers.checked && { infer: "false" }) };
  }

  #share() {
    const { name } = this.#current.tab;
    const { query, infer } = this.#form();
    copy(new URL(linkTo("query", { q: query, name, ...(infer && { infer }) }), location.href).href, "A link to this query");
  }

  #run() {
    const text = this.#form().query;
    if (!text.trim()) toast("Write a query first.");
    else if (!isUpdate(text)) this.#perform(actions.query);
    else if (!wasSent(text)) this.#perform(actions.update);
    else if (!this.#current.isUpdating) this.#offerToResend();
  }

  #offerToResend() {
    const { outcome, tab } = this.#current;
    const { text } = tab;
    const resend = () => (tab.text === text ? this.#perform(actions.update) : toast("The text has been edited since. Run sends it."));
    if (outcome.text !== text) outcome.begin(text);
    outcome.say("This update has already been sent. ", html("button", { class: "link", click: resend }, "Send it again"));
  }

  /** @param {actions.Action} action */
  #examine(action) {
    if (isUpdate(this.#editor.text)) toast("Only a query can be planned or compared.");
    else this.#perform(action);
  }

  /** @param {actions.Action} action */
  async #perform(action) {
    const session = this.#current;
    const { outcome, tab } = session;
    if (session.isUpdating) return toast("An update is under way in this tab.");
    const form = this.#form();
    this.#editor.clearError();
    addToHistory(form.query);
    if (history.state?.tab === tab.id && outcome.text && outcome.text !== form.query) {
      // The entry of the earlier text becomes a plain link, so that Back opens it beside this one.
      history.replaceState(null, "");
      history.pushState(null, "");
    }
    history.replaceState({ ...history.state, tab: tab.id }, "", addressOf(form.query));

    const isWrite = (session.isUpdating = action === actions.update);
    const isFirstWrite = isWrite && !wasSent(form.query);
    if (isWrite) markSent(form.query, true);
    session.ranAsserted = tab.asserted;
    const failure = await outcome.perform(form.query, (run) => action(form, run));
    if (isWrite) session.isUpdating = false;
    if (isFirstWrite && failure && !(failure instanceof UnknownOutcome)) markSent(form.query, false);
    if (failure && tab === this.#tab && form.query === tab.text) this.#editor.markError(failure.message);
  }
}

/**
 * The second click of a double click is no second request.
 * @param {string} text
 * @param {import("../base/dom.js").Attributes} attributes
 * @param {() => void} act
 */
const actionButton = (text, attributes, act) => html("button", { ...attributes, click: (event) => event.detail > 1 || act() }, text);

/** @param {string} [text] */
const addressOf = (text) => (text && text.length < MAX_LINKED_LENGTH ? linkTo("query", { q: text }) : "#query");

/**
 * The open tab that has the text, or else a new one. No text is ever replaced.
 * @param {string} text
 * @param {string | null} [name]
 */
const tabWith = (text, name) => openTabs().find((tab) => tab.text === text) ?? createTab(text, name?.slice(0, 80));
