// Brings the page up to date in place: after a change, and again and again while any element is
// marked data-poll. A refresh that fails is tried again. Each one ends with a "refreshed" event.
import { showNotices, warnOfStalePage } from "./messages.js";
import { morph } from "./morph.js";

const INTERVAL_MS = 2000;
const TIMEOUT_MS = 20_000;

const main = document.querySelector("main");
let latest = 0;
let timer;

export async function refresh() {
  clearTimeout(timer);
  const turn = ++latest;
  const page = await fetchPage();
  // The hub hands out a message only once, so even an overtaken refresh shows it.
  const notices = page?.getElementById("messages").children;
  if (notices?.length) showNotices(...notices);
  if (turn !== latest) return;
  warnOfStalePage(!page);
  if (page) show(page);
  if (!page || main.querySelector("[data-poll]")) timer = setTimeout(poll, INTERVAL_MS);
}

function poll() {
  if (document.hidden || main.querySelector("[aria-busy=true]")) timer = setTimeout(poll, INTERVAL_MS);
  else refresh();
}

/** Return the page as the hub now renders it, or null if the hub did not answer. */
async function fetchPage() {
  try {
    const response = await fetch(location.href, { cache: "no-store", signal: AbortSignal.timeout(TIMEOUT_MS) });
    // A redirect means that the session has ended, so the sign-in page takes over the window.
    if (response.redirected) location.reload();
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    return !response.redirected && page.getElementById("messages") ? page : null;
  } catch {
    return null;
  }
}

function show(page) {
  const focusPath = [];
  for (let one = document.activeElement; main.contains(one); one = one.parentElement) focusPath.push(one);
  document.title = page.title;
  Object.assign(document.body.dataset, page.body.dataset);
  morph(main, page.querySelector("main"));
  htmx.process(main);
  // If the focused element has gone, the nearest part of the page that held it takes the focus.
  const heir = focusPath.find((one) => one.isConnected);
  if (heir && heir !== document.activeElement) {
    if (heir.tabIndex < 0) heir.tabIndex = -1;
    heir.focus({ preventScroll: true });
  }
  document.dispatchEvent(new Event("refreshed"));
}

if (main.querySelector("[data-poll]")) timer = setTimeout(poll, INTERVAL_MS);

// Going back shows the page as it was left, and a form would take that for what the hub holds.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted || performance.getEntriesByType("navigation")[0]?.type === "back_forward") refresh();
});
