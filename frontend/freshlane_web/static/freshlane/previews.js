// Handles the failures of the previews that htmx fetches: a tried photo's answer, and an import's.

// htmx leaves the page as it was when a request fails, which would pass an old answer off as new.
for (const failure of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(failure, ({ detail }) => {
    const problem = Object.assign(document.createElement("article"), { className: "blank problem", role: "alert" });
    problem.textContent = detail.xhr.status === 413 ? "That file is too large." : "The hub did not answer. Reload the page and try again.";
    detail.target.replaceChildren(problem);
  });
}

// A redirect means that the session has ended, so the sign-in page takes over the window.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (new URL(detail.xhr.responseURL).pathname !== new URL(detail.requestConfig.path, location).pathname) {
    detail.shouldSwap = false;
    location.reload();
  }
});
