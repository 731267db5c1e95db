// Helpers for work that is under way.

/**
 * Gathers the calls that are made together, so that one request can answer many.
 * @template Question, Answer
 * @param {number} size The most questions in a batch.
 * @param {(questions: Question[]) => Promise<Answer[]>} answerAll
 * @returns {(question: Question) => Promise<Answer>}
 */
export function batched(size, answerAll) {
  /** @type {{questions: Question[], answers: Promise<Answer[]>} | undefined} */
  let open;
  return async (question) => {
    if (!open || open.questions.length === size) {
      /** @type {Question[]} */
      const questions = [];
      const answers = new Promise((resolve) => setTimeout(resolve)).then(() => {
        if (open?.questions === questions) open = undefined;
        return answerAll(questions);
      });
      open = { questions, answers };
    }
    const index = open.questions.push(question) - 1;
    return (await open.answers)[index];
  };
}

/**
 * For what is not worth a long wait: undefined if the work is late, or fails.
 * @template T
 * @param {number} ms
 * @param {Promise<T>} work
 * @returns {Promise<T | undefined>}
 */
export function within(ms, work) {
  return Promise.race([work.catch(() => undefined), new Promise((resolve) => setTimeout(resolve, ms))]);
}

/**
 * Has the browser ask before the page is left, until the signal is aborted.
 * @param {AbortSignal} signal
 */
export function warnOnLeaving(signal) {
  addEventListener("beforeunload", (event) => event.preventDefault(), { signal });
}
