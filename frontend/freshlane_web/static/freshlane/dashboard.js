// A photo may be dropped anywhere on a page that has a drop zone.
const photoInput = document.querySelector(".drop-zone input");
if (photoInput) {
  const highlight = (on) => photoInput.parentElement.classList.toggle("ready", on);
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    highlight(true);
  });
  document.addEventListener("dragleave", () => highlight(false));
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    highlight(false);
    if (event.dataTransfer.files.length) {
      const first = new DataTransfer();
      first.items.add(event.dataTransfer.files[0]);
      photoInput.files = first.files;
      photoInput.dispatchEvent(new Event("change", { bubbles: true }));
    }
  });
}

// htmx leaves the page as it was when a request fails, which would pass an old answer off as new.
function showFailure(event) {
  const problem = document.createElement("article");
  problem.className = "blank problem";
  problem.setAttribute("role", "alert");
  problem.textContent =
    event.detail.xhr.status === 413
      ? "That file is too large."
      : "The hub did not answer. Reload the page and try again.";
  event.detail.target.replaceChildren(problem);
}
document.addEventListener("htmx:responseError", showFailure);
document.addEventListener("htmx:sendError", showFailure);

// A redirect means that the session has ended, so the sign-in page takes over the window.
document.addEventListener("htmx:beforeSwap", (event) => {
  if (new URL(event.detail.xhr.responseURL).pathname !== event.detail.requestConfig.path) {
    event.detail.shouldSwap = false;
    location.reload();
  }
});
