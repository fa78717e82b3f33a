// Where the page's data comes from. `data` has the overview, and a source has the other parts:
//
//   map(), tree(), effects(), words()
//   shares(view, k)   a topic's shares in one of the views of `data.prevalence`
//   typical(k)        a topic's typical `documents`, and its `shares` of them
//   dot(place, row)   the document of a dot on the map
//   search(question)  the counts, and five `documents`, for `terms`, `ranges`, `topic` and `first`
//
// Each may give a promise. Only a served page can also edit and code, by `sources/server.js`.
import { data } from "../dom.js";
import { fileSource } from "./sources/file.js";
import { Refusal, serverSource } from "./sources/server.js";
import { tell } from "./state.js";

export const source = data.served ? serverSource : fileSource;

// A function that asks, and shows the answer unless it has been called again meanwhile. `wait`
// first takes away what the answer will replace, and gets the cause if there is no answer.
export function latest(ask, show, wait = () => {}) {
  let turn = 0;
  return async (...given) => {
    const own = ++turn;
    wait();
    try {
      const answer = await ask(...given);
      if (own === turn) show(answer, ...given);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (own !== turn || error.isStale) return;
      wait(error.message);
      tell(error.message, true);
    }
  };
}
