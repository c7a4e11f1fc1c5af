// The page's one dialog: for refusals, questions and one-time secrets.
const dialog = document.getElementById("dialog");

/** Show the dialog, and return the key of the choice that was made, or "" if none was. */
export async function ask(title, text, { choices = {}, secret = "" } = {}) {
  const hasChoices = Object.keys(choices).length > 0;
  const buttons = Object.entries({ ...choices, "": hasChoices ? "Cancel" : "Close" }).map(([value, textContent], place) =>
    Object.assign(document.createElement("button"), { value, textContent, className: place ? "outline" : "" }),
  );
  dialog.querySelector("h2").textContent = title;
  dialog.querySelector("p").textContent = text;
  dialog.querySelector("form").replaceChildren(...buttons);
  const copy = Object.assign(dialog.querySelector("textarea"), { value: secret, hidden: !secret });
  dialog.returnValue = "";
  dialog.showModal();
  // A stray Enter must not answer a question.
  if (secret) copy.select();
  else buttons.at(-1).focus();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  return dialog.returnValue;
}
