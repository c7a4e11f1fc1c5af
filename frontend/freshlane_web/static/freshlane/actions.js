// Connects the pages' forms and buttons to the REST API, so that the two cannot differ.
//   data-api="POST /path"  what to call; a PATCH sends only the fields that were edited
//   data-confirm           a question to ask first
//   data-preview           a call whose `summary` is shown, to be agreed to first
//   data-then="/to/{id}"   where to go afterwards, instead of refreshing the page in place
//   data-reveal="{token}"  a one-time secret to show, with data-explain
//   data-with-form         on a button: send its form's fields too
//   data-at-once           on a form: send it whenever a field changes
// Each such form has autocomplete="off", or the browser would put old values back as if edited.
import { call, explain, multipart } from "./api.js";
import { sendChange } from "./changes.js";
import { ask } from "./dialog.js";
import { checkpoint, isSentBy, valuesOf } from "./fields.js";
import { showMessage } from "./messages.js";
import { pickersIn, requireItem } from "./picker.js";

async function act(source, form, button) {
  if (source.ariaBusy === "true") return;
  source.ariaBusy = "true";
  try {
    for (const picker of form ? pickersIn(form) : []) {
      if (isSentBy(picker.field, button) && !(await requireItem(picker))) return;
    }
    const editedOnly = source.dataset.api.startsWith("PATCH");
    const values = form && valuesOf(form, button, { editedOnly });
    if (editedOnly && !Object.keys(values).length) return showMessage("There is nothing to save: no field was edited.");
    if (await isAgreed(source, values, button)) await send(source, form, values);
  } finally {
    source.ariaBusy = null;
  }
}

async function isAgreed(source, values, button) {
  const { confirm: question, preview } = source.dataset;
  if (!preview) return !question || confirm(question);
  const reply = await call(preview, values);
  if (!reply.ok) return ask("Nothing was changed", explain(reply));
  return ask("Go ahead?", reply.data.summary, { choices: { yes: button.textContent } });
}

function send(source, form, values) {
  const { api, then, reveal, explain: explanation } = source.dataset;
  const markSaved = form && checkpoint(form);
  return sendChange(api, form?.enctype === "multipart/form-data" ? multipart(values) : values, {
    ifReplyLost: reveal ? "What you were to copy was lost with the reply, so make a new one." : "",
    // A field that sends itself must not go on showing a choice that the hub may not hold.
    onFailed: () => "atOnce" in source.dataset && form.reset(),
    async onMade(data) {
      markSaved?.();
      if (form) pickersIn(form).forEach((picker) => picker.clear());
      if (data === undefined) return false;
      const fill = (text, encode) => text.replace(/{(\w+)}/g, (_, name) => encode(data[name]));
      if (reveal) await ask("Copy this now", explanation, { secret: fill(reveal, String) });
      if (then) location.assign(fill(then, encodeURIComponent));
      return Boolean(then);
    },
  });
}

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.api) return;
  event.preventDefault();
  act(event.target, event.target, event.submitter);
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-api]");
  if (!button) return;
  event.preventDefault();
  act(button, "withForm" in button.dataset ? button.form : null, button);
});

document.addEventListener("change", (event) => event.target.closest("[data-filter], [data-at-once]")?.requestSubmit());
