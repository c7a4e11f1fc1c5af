// The item picker: a combobox that searches on the hub, and never guesses. Enter takes the option
// that is highlighted, or else the one that the hub marks as certain for the text as it stands.
const DEBOUNCE_MS = 120;
const TIMEOUT_MS = 15_000;

const pickers = new WeakMap();

class Picker {
  #search = null;
  #timer;

  constructor(root) {
    this.root = root;
    this.input = root.querySelector("[role=combobox]");
    this.field = root.querySelector("[type=hidden]");
    this.list = root.querySelector("[role=listbox]");
    this.hint = root.querySelector("[aria-live]");
  }

  get text() {
    return this.input.value.trim();
  }

  /** Forget the chosen item, since the text has changed, and search for the new text shortly. */
  edited() {
    this.field.value = "";
    this.close();
    this.#timer = setTimeout(() => this.open(), DEBOUNCE_MS);
  }

  /** List the matches for the text. Return false if the search failed or the text has moved on. */
  open() {
    clearTimeout(this.#timer);
    if (this.#search) return this.#search;
    const search = this.#fetchMatches().then((matches) => {
      if (this.#search !== search) return false;
      if (!matches) this.#search = null;
      this.#show(matches?.options ?? [], matches?.hint ?? "The hub did not answer. Press Enter to search again.");
      return Boolean(matches);
    });
    return (this.#search = search);
  }

  close() {
    clearTimeout(this.#timer);
    this.#search = null;
    this.#show([], "");
  }

  clear() {
    this.input.value = this.field.value = "";
    this.close();
  }

  choose(option) {
    this.field.value = option.dataset.item;
    this.input.value = option.dataset.name;
    this.close();
  }

  /** Choose the highlighted or the certain option, if there is one. Return whether an item is chosen. */
  async resolve() {
    const highlighted = this.list.querySelector("[aria-selected=true]");
    const option = highlighted ?? (!this.field.value && (await this.open()) && this.list.querySelector("[data-certain]"));
    if (option) this.choose(option);
    return Boolean(this.field.value);
  }

  async moveHighlight(step) {
    if (!(await this.open()) || !this.list.children.length) return;
    const options = [...this.list.children];
    const place = options.findIndex((option) => option.ariaSelected === "true");
    const next = options.at(place < 0 ? Math.min(step, 0) : (place + step) % options.length);
    for (const option of options) option.ariaSelected = String(option === next);
    this.input.setAttribute("aria-activedescendant", next.id);
    next.scrollIntoView({ block: "nearest" });
  }

  async #fetchMatches() {
    const url = new URL(this.root.dataset.picker, location);
    url.searchParams.set("q", this.text);
    url.searchParams.set("store", this.root.dataset.store);
    try {
      const response = await fetch(url, { redirect: "error", signal: AbortSignal.timeout(TIMEOUT_MS) });
      if (!response.ok) return null;
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      return { options: [...page.querySelectorAll("[role=option]")], hint: page.querySelector("p").textContent };
    } catch {
      return null;
    }
  }

  #show(options, hint) {
    options.forEach((option, place) => (option.id = `${this.list.id}-${place}`));
    this.list.replaceChildren(...options);
    this.list.hidden = !options.length;
    this.hint.textContent = hint;
    this.input.ariaExpanded = String(options.length > 0);
    this.input.removeAttribute("aria-activedescendant");
  }
}

/** Return the picker that holds an element, if one does. */
function pickerAt(element) {
  const root = element.closest?.("[data-picker]");
  if (root && !pickers.has(root)) pickers.set(root, new Picker(root));
  return root && pickers.get(root);
}

export const pickersIn = (form) => [...form.querySelectorAll("[data-picker]")].map(pickerAt);

/** Return whether an item is chosen. If none is, the picker takes the focus and says why. */
export async function requireItem(picker) {
  if (await picker.resolve()) return true;
  picker.input.focus();
  return false;
}

document.addEventListener("input", ({ target }) => pickerAt(target)?.edited());
document.addEventListener("focusout", ({ target }) => pickerAt(target)?.close());

// The input keeps the focus while its list is clicked or scrolled.
document.addEventListener("mousedown", (event) => event.target.closest("[data-picker] .popup") && event.preventDefault());

document.addEventListener("click", ({ target }) => {
  const option = target.closest("[role=option]");
  if (option) pickerAt(option).choose(option);
  else if (target.matches("[role=combobox]")) pickerAt(target).open();
});

document.addEventListener("keydown", async (event) => {
  const picker = pickerAt(event.target);
  if (!picker || event.isComposing || !["Enter", "Escape", "ArrowDown", "ArrowUp"].includes(event.key)) return;
  event.preventDefault();
  const announce = (name) => picker.root.dispatchEvent(new Event(name, { bubbles: true }));
  if (event.key === "Escape") {
    picker.clear();
    announce("picker-cancelled");
  } else if (event.key !== "Enter") picker.moveHighlight(event.key === "ArrowDown" ? 1 : -1);
  else if (await picker.resolve()) announce("picker-entered");
});
