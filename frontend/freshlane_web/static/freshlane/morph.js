// Makes an element match a newer copy of itself while keeping its nodes, and so their focus,
// their scroll positions and whatever has been typed in them.
// An element marked data-keep is left alone. Give an id to any that has siblings which come and go.
import { defaultOf, isEdited, setState, stateOf } from "./fields.js";

// The reader and the scripts set these, not the hub.
const LOCAL_ATTRIBUTES = new Set(["open", "aria-busy"]);

/** Return what identifies an element among its siblings. */
function keyOf(element) {
  const choice = element.matches("[type=checkbox], option, button") ? element.value : "";
  return JSON.stringify([element.tagName, element.id, element.dataset.api, element.getAttribute("name"), choice]);
}

export function morph(present, newer) {
  if ("keep" in present.dataset || present.isEqualNode(newer)) return;
  const isField = present.matches("input, select");
  const edit = isField && isEdited(present) ? stateOf(present) : null;
  morphAttributes(present, newer);
  morphChildren(present, newer);
  if (isField) setState(present, edit ?? defaultOf(present));
}

function morphAttributes(present, newer) {
  for (const name of new Set([...present.getAttributeNames(), ...newer.getAttributeNames()])) {
    const value = newer.getAttribute(name);
    if (LOCAL_ATTRIBUTES.has(name) || value === present.getAttribute(name)) continue;
    if (value === null) present.removeAttribute(name);
    else present.setAttribute(name, value);
  }
}

function morphChildren(present, newer) {
  const unmatched = new Map();
  for (const child of present.children) unmatched.set(keyOf(child), [...(unmatched.get(keyOf(child)) ?? []), child]);
  const children = [...newer.childNodes].map((child) => {
    const match = child instanceof Element && unmatched.get(keyOf(child))?.shift();
    if (match) morph(match, child);
    return match || child;
  });
  // Those that go are removed first, so that those that stay need not be moved.
  const staying = new Set(children);
  for (const child of [...present.childNodes]) if (!staying.has(child)) child.remove();
  let next = present.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else present.insertBefore(child, next);
  }
}
