// A set of triples in memory, found by subject.
import { RDF } from "./namespaces.js";

/** @typedef {import("./terms.js").Term} Term */
/** @typedef {import("./terms.js").Triple} Triple */

export class Graph {
  /**
   * @param {Triple[]} triples
   * @param {boolean} partial The server had more.
   */
  constructor(triples, partial) {
    this.triples = triples;
    this.partial = partial;
    this.bySubject = Map.groupBy(triples, ([subject]) => subject.source);
  }

  /** @param {Term} subject */
  about(subject) {
    return this.bySubject.get(subject.source) ?? [];
  }

  /**
   * @param {Term} subject
   * @param {string} predicate
   */
  objects(subject, predicate) {
    return this.about(subject).filter((triple) => triple[1].value === predicate).map((triple) => triple[2]);
  }

  /**
   * @param {Term} subject
   * @param {string} predicate
   */
  object(subject, predicate) {
    return this.objects(subject, predicate).at(0);
  }

  /** @param {string} type */
  instancesOf(type) {
    return this.triples.filter(([, p, o]) => p.value === `${RDF}type` && o.value === type).map(([subject]) => subject);
  }

  /**
   * The members of a list. Undefined if it is broken, or if its cells say more than a list can show.
   * @param {Term} head
   */
  list(head) {
    const members = [];
    for (let cell = head; cell.source !== `<${RDF}nil>`; ) {
      const [first, rest] = [this.object(cell, `${RDF}first`), this.object(cell, `${RDF}rest`)];
      const facts = this.about(cell).filter(([, , object]) => object === first || object.value !== `${RDF}List`);
      const isCircular = members.length > this.bySubject.size;
      if (!first || !rest || facts.length !== 2 || isCircular) return undefined;
      members.push(first);
      cell = rest;
    }
    return members;
  }
}
