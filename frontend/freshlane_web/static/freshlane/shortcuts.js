// Single keys: arrows move among the cards, and a letter works the control whose data-key it is.
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (target.matches("select, textarea, input:not([type=checkbox])")) return;

  const boxes = [...document.querySelectorAll(".cards input")];
  const across = boxes.filter((box) => box.parentElement.offsetTop === boxes[0].parentElement.offsetTop).length;
  const place = boxes.indexOf(target);
  const step = { ArrowRight: 1, ArrowLeft: -1, ...(place >= 0 && { ArrowDown: across, ArrowUp: -across }) }[key];
  const control = /^[a-z]$/i.test(key) && document.querySelector(`[data-key="${key.toLowerCase()}"]`);
  if (step && boxes.length) boxes[place < 0 ? 0 : place + step]?.focus();
  else if (!control) return;
  // A key that is held down must not judge one photo after another.
  else if (!event.repeat) control.matches("[role=combobox]") ? control.focus() : control.click();
  event.preventDefault();
});

// The whole of a card comes into view when the keyboard reaches it, not only its box.
document.addEventListener("focusin", ({ target }) => {
  if (target.matches(".cards input:focus-visible")) target.parentElement.scrollIntoView({ block: "nearest" });
});
