// A form's "Select all" box, and its count of what is selected.
export const boxesIn = (form) => [...form.querySelectorAll("input[type=checkbox][data-list]")];

/** Make each "Select all" box and its count agree with its form. */
export function showSelection() {
  for (const all of document.querySelectorAll("[data-select-all]")) {
    const boxes = boxesIn(all.form);
    const count = boxes.filter((box) => box.checked).length;
    all.checked = count > 0 && count === boxes.length;
    all.form.querySelector("[data-count]").textContent = count ? `${count} selected` : "Select all";
  }
}

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-select-all]")) boxesIn(target.form).forEach((box) => (box.checked = target.checked));
  showSelection();
});

document.addEventListener("refreshed", showSelection);

// These forms have several buttons, and Enter in a field must not stand for the first of them.
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && target.matches("input, select") && target.form?.querySelector("[data-select-all]")) event.preventDefault();
});
