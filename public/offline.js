// The service worker: it keeps one release, so that any link opens with no network.
// The site's service-worker.js names the release and imports this.

/** @typedef {Event & {waitUntil(work: Promise<unknown>): void}} LifeEvent */
/** @typedef {Event & {request: Request, respondWith(response: Promise<Response>): void}} FetchEvent */

const { release, registration, clients, skipWaiting } =
  /** @type {{release: {folder: string, files: string[], page: string}, registration: {scope: string}, clients: {claim(): Promise<void>}, skipWaiting(): Promise<void>}} */ (
    /** @type {unknown} */ (self)
  );
/** One origin may have pooltune under several paths. */
const CACHE_PREFIX = `pooltune ${registration.scope} `;
const CACHE = CACHE_PREFIX + release.folder;
/** A network that is down often stays silent, where one that is off refuses at once. */
const PATIENCE_MS = 3000;

/** A release that cannot be fetched whole is not installed, and the last one stays. */
async function install() {
  const cache = await caches.open(CACHE);
  await cache.addAll(release.files.map((name) => `${release.folder}/${name}`));
  // The page's address is the same in every release, so the browser's copy may be an old one's.
  await cache.add(new Request(release.page, { cache: "reload" }));
  await skipWaiting.call(self);
}

async function forgetOtherReleases() {
  const isOld = (/** @type {string} */ name) => name.startsWith(CACHE_PREFIX) && name !== CACHE;
  await Promise.all((await caches.keys()).filter(isOld).map((name) => caches.delete(name)));
  await clients.claim();
}

/**
 * The server's page, or the kept one if the server is unreachable, silent or failing.
 * @param {Request} request
 */
async function openPage(request) {
  const kept = await caches.match(release.page, { cacheName: CACHE, ignoreVary: true });
  if (!kept) return fetch(request);
  /** @type {Promise<undefined>} */
  const silence = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS));
  const served = await Promise.race([fetch(request).catch(() => undefined), silence]);
  // A copy, since a file server may have redirected to the kept page.
  return served && served.status < 500 ? served : new Response(kept.body, kept);
}

/** @param {Request} request */
async function asset(request) {
  return (await caches.match(request, { cacheName: CACHE, ignoreVary: true })) ?? fetch(request);
}

addEventListener("install", (event) => /** @type {LifeEvent} */ (event).waitUntil(install()));
addEventListener("activate", (event) =>
  /** @type {LifeEvent} */ (event).waitUntil(forgetOtherReleases()),
);
addEventListener("fetch", (event) => {
  const fetching = /** @type {FetchEvent} */ (event);
  const { request } = fetching;
  const path = request.url.slice(registration.scope.length).split(/[?#]/)[0];
  if (request.mode === "navigate" && ["", "index.html"].includes(path))
    fetching.respondWith(openPage(request));
  else if (path.startsWith(`${release.folder}/`)) fetching.respondWith(asset(request));
});
