// Files may be dropped anywhere on a page that has a drop zone.
const input = document.querySelector(".drop-zone input");
if (input) {
  const zone = input.parentElement;
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("ready");
  });
  document.addEventListener("dragleave", () => zone.classList.remove("ready"));
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("ready");
    const taken = new DataTransfer();
    for (const file of [...event.dataTransfer.files].slice(0, input.multiple ? undefined : 1)) taken.items.add(file);
    if (taken.files.length) {
      input.files = taken.files;
      input.dispatchEvent(new Event("change", { bubbles: true }));
    }
  });
  input.addEventListener("change", () => {
    const [first, ...others] = input.files;
    zone.querySelector("[data-chosen]").textContent = others.length ? `${input.files.length} files` : (first?.name ?? "or click to choose");
  });
}
