// The messages at the foot of the window, which stay in view however the page is scrolled.
const region = document.getElementById("messages");

/** Show these notices in place of the present ones. */
export function showNotices(...notices) {
  const hadFocus = region.contains(document.activeElement);
  region.replaceChildren(...notices);
  if (hadFocus) region.focus({ preventScroll: true });
}

/** Show one message. `tone` is "good", "warn" or "". */
export function showMessage(text, tone = "") {
  const notice = document.getElementById("blank-message").content.firstElementChild.cloneNode(true);
  notice.className = `notice ${tone}`;
  notice.querySelector("span").textContent = text;
  showNotices(notice);
}

/** Show or hide the warning that the page could not be brought up to date. */
export function warnOfStalePage(isStale) {
  document.getElementById("stale").hidden = !isStale;
}

region.addEventListener("click", ({ target }) => target.closest("[data-dismiss]") && showNotices());
