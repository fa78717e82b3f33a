import { data } from "./dom.js";
import { startAbout } from "./explorer/about.js";
import { startCoding } from "./explorer/coding.js";
import { startEditor } from "./explorer/editor.js";
import { startEffects } from "./explorer/effects.js";
import { startHeader } from "./explorer/header.js";
import { startMap } from "./explorer/map.js";
import { startPrevalence } from "./explorer/prevalence.js";
import { startSearch } from "./explorer/search.js";
import { watchRun } from "./explorer/sources/server.js";
import { followAddress } from "./explorer/state.js";
import { startTable } from "./explorer/table.js";
import { startTopic } from "./explorer/topic.js";
import { startTree } from "./explorer/tree.js";

for (const part of document.querySelectorAll(data.served ? ".of-file" : ".of-server"))
  part.hidden = true;
startSearch();
startTable();
startTopic();
startPrevalence();
startMap();
startTree();
startEffects();
startAbout();
startHeader();
if (data.served) {
  startEditor();
  startCoding();
  watchRun();
}
followAddress();
