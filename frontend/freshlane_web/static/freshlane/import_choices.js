// Keeps what a person answers in an import's preview in the form, and asks for the preview again.
const choices = () => document.querySelectorAll("#import [data-choices] input");
const field = (name) => document.getElementById("import").elements[name];
const EMPTY = { columns: "{}", kinds: "{}", keep: "[]", skip_conflicts: "false", delist_most: "false" };

function update(name, change) {
  field(name).value = JSON.stringify(change(JSON.parse(field(name).value)));
  htmx.trigger("#import", "chosen");
}

function forget(...names) {
  for (const input of choices()) if (!names.length || names.includes(input.name)) input.value = EMPTY[input.name];
}

function chooseKind(control) {
  const kind = control.value.trim().toLowerCase();
  const isKnown = !kind || [...document.getElementById("kinds").options].some(({ value }) => value === kind);
  control.setCustomValidity(isKnown ? "" : "Choose a kind from the list, or clear the field.");
  if (control.reportValidity()) update("kinds", (kinds) => ({ ...kinds, [control.dataset.kindOf]: kind }));
}

// It captures, so that the answers for the last file are gone before the next one is sent.
document.addEventListener("change", ({ target }) => {
  const { column, was, flag, kindOf } = target.dataset;
  if (target.matches("#import [type=file]")) forget();
  else if (target.matches("#import :is(select, [type=checkbox])")) forget("delist_most");
  else if (kindOf) chooseKind(target);
  else if (flag) update(flag, () => target.checked);
  else if ("keepRow" in target.dataset) update("keep", () => [...document.querySelectorAll("[data-keep-row]:checked")].map(({ value }) => value));
  else if (column) {
    forget("kinds", "keep");
    update("columns", (columns) => ({ ...columns, ...(was && { [was]: "" }), ...(target.value && { [target.value]: column }) }));
  }
}, { capture: true });

document.addEventListener("click", ({ target }) => target.matches("button[data-kind-of]") && chooseKind(target));
