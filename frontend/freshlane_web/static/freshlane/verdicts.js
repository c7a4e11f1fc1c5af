// Gives a verdict on the selected photos or, with none selected, on the one in focus.
// The focus moves on at once, so the next verdict need not wait for the hub.
import { sendChange } from "./changes.js";
import { ask } from "./dialog.js";
import { showMessage } from "./messages.js";
import { pickersIn, requireItem } from "./picker.js";
import { boxesIn, showSelection } from "./selecting.js";

// The box that was ticked only because the focus went from it to the picker.
let autoSelected = null;

const waitingIn = (form) => boxesIn(form).filter((box) => box.parentElement.ariaBusy !== "true");

function targetsIn(form) {
  const selected = waitingIn(form).filter((box) => box.checked);
  return selected.length ? selected : waitingIn(form).filter((box) => box === document.activeElement);
}

function select(boxes, isSelected) {
  for (const box of boxes) box.checked = isSelected;
  showSelection();
}

/** Return the verdict that is meant, or "". With an item in the picker, only "relabel" is clear. */
async function verdictOf(button, picker) {
  if (button.value === "relabel" || !picker.text) return button.value;
  const chosen = picker.field.value ? picker.text : `“${picker.text}”`;
  const choices = { relabel: `Relabel as ${chosen}`, [button.value]: button.dataset.instead };
  return ask(`Relabel as ${chosen}?`, `You have put in ${chosen}, but “${button.textContent}” does not use it.`, { choices });
}

function focusAfter(boxes, form) {
  const all = boxesIn(form);
  const waiting = waitingIn(form);
  const next = waiting.find((box) => all.indexOf(box) > all.indexOf(boxes.at(-1))) ?? waiting.at(-1) ?? boxes.at(-1);
  next.focus({ preventScroll: true });
}

async function giveVerdict(form, button) {
  const [picker] = pickersIn(form);
  const boxes = targetsIn(form);
  if (!boxes.length) return showMessage("Select at least one photo first.", "warn");
  const verdict = await verdictOf(button, picker);
  if (!verdict || (verdict === "relabel" && !(await requireItem(picker)))) return;
  // A second Enter may have sent them while this one waited for the search.
  if (!boxes.every((box) => waitingIn(form).includes(box))) return;

  const values = { verdict, examples: boxes.map((box) => box.value), item: verdict === "relabel" ? picker.field.value : null };
  const selected = boxes.filter((box) => box.checked);
  const cards = boxes.map((box) => box.parentElement);
  for (const card of cards) card.ariaBusy = "true";
  select(boxes, false);
  picker.clear();
  autoSelected = null;
  focusAfter(boxes, form);
  await sendChange(form.dataset.verdicts, values, {
    onFailed() {
      select(selected, true);
      boxes[0].focus({ preventScroll: true });
    },
  });
  for (const card of cards) card.ariaBusy = null;
}

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.verdicts) return;
  event.preventDefault();
  giveVerdict(event.target, event.submitter);
});

document.addEventListener("picker-entered", ({ target }) => target.closest("[data-verdicts]")?.querySelector("[value=relabel]").click());

document.addEventListener("picker-cancelled", ({ target }) => {
  const form = target.closest("[data-verdicts]");
  if (!form) return;
  (targetsIn(form)[0] ?? waitingIn(form)[0])?.focus();
  if (autoSelected) select([autoSelected], false);
  autoSelected = null;
});

document.addEventListener("focusin", ({ target, relatedTarget }) => {
  const form = target.matches("[role=combobox]") && target.closest("[data-verdicts]");
  if (!form) return;
  if (!targetsIn(form).length && waitingIn(form).includes(relatedTarget)) select([(autoSelected = relatedTarget)], true);
  // Photos from one store are relabelled by that store's names and codes.
  const stores = new Set(targetsIn(form).map((box) => box.dataset.store));
  pickersIn(form)[0].root.dataset.store = stores.size === 1 ? [...stores][0] : form.dataset.store;
});
