// Reads a form's fields as the API's values. A field is sent as it is, unless it is marked:
//   data-list      one of a list         data-words      split at commas and spaces
//   data-optional  left out if blank     data-percent    sent as a share
//   data-nullable  null if blank
//   data-only-with="a b"  sent only by the buttons with those values
export const fieldsOf = (form) => [...form.querySelectorAll("input[name], select[name]")];

/** Return what a field holds. */
export const stateOf = (field) => (field.type === "checkbox" ? field.checked : field.value);

export function setState(field, state) {
  if (stateOf(field) !== state) field[field.type === "checkbox" ? "checked" : "value"] = state;
}

/** Return what the hub last said that a field holds. */
export function defaultOf(field) {
  if (field.type === "checkbox") return field.defaultChecked;
  if (!field.options) return field.defaultValue;
  return ([...field.options].find((option) => option.defaultSelected) ?? field.options[0])?.value ?? "";
}

export const isEdited = (field) => stateOf(field) !== defaultOf(field);

export const isSentBy = (field, button) => field.dataset.onlyWith?.split(" ").includes(button?.value) ?? true;

/** Return a function that marks the form's present states as saved. Later edits stay edits. */
export function checkpoint(form) {
  const states = fieldsOf(form).map((field) => [field, stateOf(field)]);
  return () => {
    for (const [field, saved] of states) {
      const present = stateOf(field);
      if (field.type === "checkbox") field.defaultChecked = saved;
      else if (field.options) for (const option of field.options) option.defaultSelected = option.value === saved;
      else if (field.type !== "file") field.defaultValue = saved;
      setState(field, field.type === "file" ? "" : present);
    }
  };
}

/** Return the values to send. With `editedOnly`, a list is sent whole if any of it was edited. */
export function valuesOf(form, button, { editedOnly = false } = {}) {
  const fields = fieldsOf(form).filter((field) => isSentBy(field, button));
  const edited = new Set(fields.filter(isEdited).map((field) => field.name));
  const values = button?.name ? { [button.name]: button.value } : {};
  for (const field of fields) {
    const { name, value, type, dataset } = field;
    if ((editedOnly && !edited.has(name)) || ("optional" in dataset && !value)) continue;
    if ("list" in dataset) (values[name] ??= []).push(...(type !== "checkbox" || field.checked ? [value] : []));
    else if ("words" in dataset) values[name] = value.split(/[\s,;]+/).filter(Boolean);
    else if ("percent" in dataset) values[name] = Number((value / 100).toPrecision(12));
    else if ("nullable" in dataset) values[name] = value || null;
    else if (type === "file") (values[name] ??= []).push(...field.files);
    else values[name] = stateOf(field);
  }
  return values;
}
