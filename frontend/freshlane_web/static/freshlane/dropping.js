// Lets files be dropped anywhere on a page that has a drop zone.
const findInput = () => document.querySelector(".drop-zone input");

function showChosen() {
  const input = findInput();
  if (!input) return;
  const [first, ...others] = input.files;
  input.parentElement.querySelector("[data-chosen]").textContent = others.length ? `${input.files.length} files` : (first?.name ?? "or click to choose");
}

document.addEventListener("dragover", (event) => {
  if (!findInput()) return;
  event.preventDefault();
  findInput().parentElement.classList.add("ready");
});

document.addEventListener("dragleave", () => findInput()?.parentElement.classList.remove("ready"));

document.addEventListener("drop", (event) => {
  const input = findInput();
  if (!input) return;
  event.preventDefault();
  input.parentElement.classList.remove("ready");
  const taken = new DataTransfer();
  for (const file of [...event.dataTransfer.files].slice(0, input.multiple ? undefined : 1)) taken.items.add(file);
  if (taken.files.length) {
    input.files = taken.files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  }
});

document.addEventListener("change", showChosen);
document.addEventListener("refreshed", showChosen);

// A browser reports no change when the same file is chosen again, though it may have been mended.
document.addEventListener("click", ({ target }) => {
  if (!target.matches("input[type=file]")) return;
  const before = new DataTransfer();
  for (const file of target.files) before.items.add(file);
  target.value = "";
  target.oncancel = () => (target.files = before.files);
});
