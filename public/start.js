// Hands the server's HTML over to the WebAssembly module.

import { compiled, enableSnippets, ignoreRepeats } from "./browser.js";
import init, { hydrate } from "./page.js";

ignoreRepeats();
enableSnippets();
await init({ module_or_path: compiled("page") });
hydrate(JSON.parse(document.getElementById("visit")?.textContent ?? ""));
