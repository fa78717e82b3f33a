// The parts as `topicpiece open` gives them, each when it is needed, and the way to change the run.
import { data } from "../../dom.js";
import { learn } from "../matching.js";
import { adopt, listen, tell } from "../state.js";

const TOKEN = new URLSearchParams(location.search).get("token");
const [PAUSE, MOST_KEPT] = [2000, 300];
const STOPPED =
  "topicpiece has stopped. All that this page confirmed is saved. Run “topicpiece open” again, and use the address that it prints.";
const CHANGED =
  "The run was changed in another tab, or by a command, and this page now shows that.";

// The server's reason, for the reader.
export class Refusal extends Error {
  constructor(message, isStale = false) {
    super(message);
    this.isStale = isStale;
  }
}

export async function call(name, given = {}) {
  const headers = { Authorization: `Bearer ${TOKEN}`, "Content-Type": "application/json" };
  const request = { method: "POST", headers, body: JSON.stringify(given) };
  let response;
  let text;
  try {
    response = await fetch(`/api/${name}`, request);
    text = await response.text();
  } catch {
    throw new Refusal(STOPPED);
  }
  if (response.ok) return JSON.parse(text);
  throw new Refusal(response.status === 403 ? STOPPED : text, response.status === 409);
}

// Changes and refreshes take turns, so that an older state never replaces a newer one.
let turn = Promise.resolve();
function inTurn(work) {
  const done = turn.then(work);
  turn = done.catch(() => {});
  return done;
}

// An edit and its undoing leave the state as it was, and yet end the `refused` edition.
const refresh = (refused) =>
  inTurn(async () => {
    const { state, edition } = data;
    if (refused !== edition && (await call("state")) === state) return;
    adopt(await call("overview"));
    if (data.state !== state) tell(CHANGED, true);
  });

// An edit or an undo, of the state that the reader saw when asking for it.
export function change(name, given) {
  const { state } = data;
  return inTurn(async () => {
    try {
      adopt(await call(name, { ...given, state }));
    } catch (error) {
      if (!error.isStale) throw error;
      adopt(await call("overview"));
      throw new Refusal(`Nothing was done. ${CHANGED} Look again, and repeat your step.`);
    }
  });
}

// An answer about other shares than the page's is never shown.
async function read(name, given) {
  const { edition } = data;
  try {
    const answer = await call(name, { ...given, edition });
    if (edition !== data.edition) throw new Refusal(CHANGED, true);
    if (answer?.forms) learn(answer.forms);
    return answer;
  } catch (error) {
    if (error.isStale) await refresh(edition);
    throw error;
  }
}

const kept = new Map();
listen("recounted", () => kept.clear());

function once(name, given = {}) {
  const key = JSON.stringify([data.edition, name, given]);
  if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value);
  if (!kept.has(key)) {
    kept.set(key, read(name, given));
    kept.get(key).catch(() => kept.delete(key));
  }
  return kept.get(key);
}

export const serverSource = {
  map: () => once("map"),
  tree: () => once("tree"),
  effects: () => once("effects"),
  words: () => once("words"),
  typical: (topic) => once("typical", { topic }),
  dot: async (_, row) => (await once("documents", { rows: [row] })).documents[0],
  like: (row) => read("like", { row }),
  search: (question) => read("search", question),
  async shares(view, topic) {
    const found = await once("shares", { view, topic });
    return { ...found, shares: found.shares[0], margins: found.margins[0], texts: found.texts[0] };
  },
};

// An open dialog keeps its state, so that its edit is refused if the run has changed under it.
export function watchRun() {
  const look = async () => {
    if (document.hidden || document.querySelector("dialog[open]")) return;
    await refresh().catch((error) => {
      if (!(error instanceof Refusal)) throw error;
      tell(error.message, true);
    });
  };
  const again = () => setTimeout(() => look().finally(again), PAUSE);
  again();
  document.addEventListener("visibilitychange", look);
}
