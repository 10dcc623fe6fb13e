// Hands the server's HTML over to the WebAssembly module.

import { enableSnippets, ignoreRepeats } from "./browser.js";
import { compiled } from "./lanes.js";
import init, { hydrate } from "./page.js";

ignoreRepeats();
enableSnippets();
await init({ module_or_path: compiled("page") });
hydrate(JSON.parse(document.getElementById("visit")?.textContent ?? ""));

// Only HTTPS and localhost have service workers, and a browser may refuse one. The page works without.
navigator.serviceWorker?.register("service-worker.js").catch(() => {});
