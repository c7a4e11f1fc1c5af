// Selecting many things at once, with the mouse or the keyboard.
const boxesIn = (form) => [...form.querySelectorAll("input[type=checkbox][data-list]")];

document.addEventListener("change", ({ target }) => {
  const all = target.form?.querySelector("[data-select-all]");
  if (!all) return;
  const boxes = boxesIn(target.form);
  if (target === all) boxes.forEach((box) => (box.checked = all.checked));
  const count = boxes.filter((box) => box.checked).length;
  all.checked = count > 0 && count === boxes.length;
  target.form.querySelector("[data-count]").textContent = count ? `${count} selected` : "Select all";
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  // In the list of items, Enter relabels. It must never stand for the form's first button.
  if (key === "Enter" && target.matches("input, select") && target.form?.querySelector("[data-select-all]")) {
    event.preventDefault();
    if (target.dataset.onlyWith) target.nextElementSibling.click();
  }
  if (target.matches("select, textarea, input:not([type=checkbox])")) return;

  const cards = [...document.querySelectorAll(".cards input")];
  const across = cards.filter((box) => box.parentElement.offsetTop === cards[0].parentElement.offsetTop).length;
  const place = cards.indexOf(target);
  const step = { ArrowRight: 1, ArrowLeft: -1, ...(place >= 0 && { ArrowDown: across, ArrowUp: -across }) }[key];
  const control = /^[a-z]$/i.test(key) && document.querySelector(`[data-key="${key.toLowerCase()}"]`);
  if (step && cards.length) {
    cards[place < 0 ? 0 : place + step]?.focus();
  } else if (control) {
    // With nothing selected, a verdict is of the photo in focus.
    if (place >= 0 && "cdr".includes(control.dataset.key) && !cards.some((box) => box.checked)) target.click();
    control.matches("select") ? control.focus() : control.click();
  } else return;
  event.preventDefault();
});
