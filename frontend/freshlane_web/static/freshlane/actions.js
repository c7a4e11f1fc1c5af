// Sends the pages' forms and buttons to the REST API, so that the two cannot differ.
//   data-api="POST /path"   what to call          data-confirm   a question to ask first
//   data-then="/to/{id}"    where to go after     data-reveal    a one-time secret to show
// A form's fields are sent as they are, but for those marked:
//   data-list   one of a list        data-words     split at commas and spaces
//   data-optional   left out if blank   data-percent   sent as a share
//   data-if-changed   left out if untouched   data-only-with   sent with that button's value alone
const dialog = document.getElementById("reply");

function show(title, text, secret) {
  dialog.querySelector("h2").textContent = title;
  dialog.querySelector("p").textContent = text;
  const copy = dialog.querySelector("textarea");
  copy.value = secret ?? "";
  copy.hidden = !secret;
  dialog.showModal();
  copy.select();
  return new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
}

function valuesOf(form, button) {
  const values = button?.name ? { [button.name]: button.value } : {};
  for (const field of form.querySelectorAll("input[name], select[name]")) {
    const { name, value, type, dataset } = field;
    if ("optional" in dataset && !value) continue;
    if ("ifChanged" in dataset && value === field.defaultValue) continue;
    if (dataset.onlyWith && dataset.onlyWith !== button?.value) continue;
    if ("list" in dataset) (values[name] ??= []).push(...(type !== "checkbox" || field.checked ? [value] : []));
    else if ("words" in dataset) values[name] = value.split(/[\s,;]+/).filter(Boolean);
    else if ("percent" in dataset) values[name] = value / 100;
    else if (type === "file") values[name] = [...field.files];
    else values[name] = type === "checkbox" ? field.checked : value;
  }
  return values;
}

function encoded(values, isMultipart) {
  if (!isMultipart) return new Blob([JSON.stringify(values)], { type: "application/json" });
  const data = new FormData();
  for (const [name, value] of Object.entries(values)) [value].flat().forEach((one) => data.append(name, one));
  return data;
}

function explanationOf(reply, status) {
  if (status === 401) return "Your session has ended. Reload the page to sign in again.";
  if (reply?.detail) return reply.detail;
  if (reply?.rejected) return reply.rejected.filter((row) => row.stops_the_import).map((row) => `Row ${row.row}: ${row.reason}`).join(" ");
  if (reply?.examples || reply?.stores) return "Select at least one first, or reload the page if you did.";
  const flat = (value) => (typeof value === "string" ? value : Object.values(value).map(flat).join(" "));
  const problems = Object.entries(reply ?? {}).map(([name, value]) => `${name.replaceAll("_", " ")}: ${flat(value)}`);
  return problems.join(" ") || "The hub did not answer. Try again in a moment.";
}

async function act(source, form, button) {
  const { api, confirm: question, then, reveal, explain } = source.dataset;
  if (source.ariaBusy === "true" || (question && !confirm(question))) return;
  const [method, url] = api.split(" ");
  const body = form && encoded(valuesOf(form, button), form.enctype === "multipart/form-data");
  source.ariaBusy = "true";
  const response = await fetch(url, { method, body, headers: { "X-CSRFToken": document.body.dataset.csrf } }).catch(() => null);
  const reply = await response?.json().catch(() => null);
  source.ariaBusy = null;
  if (!response?.ok) return show("Nothing was changed", explanationOf(reply, response?.status));
  const filled = (text, encode) => text.replace(/{(\w+)}/g, (_, name) => encode(reply[name]));
  if (reveal) await show("Copy this now", explain, filled(reveal, String));
  then ? location.assign(filled(then, encodeURIComponent)) : location.reload();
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
  act(button, "withForm" in button.dataset ? button.form : null);
});

document.addEventListener("change", (event) => event.target.closest("[data-filter], [data-at-once]")?.requestSubmit());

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
