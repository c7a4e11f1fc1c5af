// Follows the lane's latest weighing, and reports the cashier's pick through the till API.
const POLL_MS = 300;
const MOST_FOUND = 24;
const MOST_CODES = 2;
const PROMPTS = {
  sure: "Tap another if this is wrong",
  shortlist: "Which is it?",
  unknown: "Not recognised: search for it",
  empty: "Nothing on the scale",
  unavailable: "Search for the item",
};
const SCENE_NOTICES = {
  mixed: "There seem to be two kinds on the scale. Weigh one at a time.",
  hand: "A hand is in the picture. Take it away, and weigh again.",
};
const $ = (id) => document.getElementById(id);

let weighing = null;
let items = [];
let hasCamera = false;
let choosingCodeOf = null;
let taught = 0;
let picks = 0;

async function call(path, options) {
  const response = await fetch(path, options);
  const body = await response.json();
  if (!response.ok) throw new Error(body.detail);
  return body;
}

function notify(text) {
  $("notice").textContent = text ?? "";
  $("notice").hidden = !text;
}

const isSame = (a, b) => Boolean(a && b) && a.item === b.item && a.group === b.group;
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().replace(/[-_]/g, " ");
const shown = (name) => name.replace(/[-_]/g, " ");
const unpadded = (code) => code.replace(/^0+(?=.)/, "");
const listed = (item) => items.find((known) => isSame(known, item)) ?? item;

function tile({ title, detail, picture, mark, isMarkText, pressed, choose }) {
  const button = $("tile").content.firstElementChild.cloneNode(true);
  const photo = button.querySelector(".photo");
  photo.ariaHidden = !isMarkText;
  photo.classList.toggle("text", Boolean(isMarkText));
  photo.append(picture ? Object.assign(new Image(), { src: picture, alt: "" }) : mark);
  button.querySelector("strong").textContent = title;
  button.querySelector("small").textContent = detail;
  button.ariaPressed = Boolean(pressed);
  button.addEventListener("click", choose);
  return button;
}

function itemTile(candidate, variant) {
  const item = listed(candidate);
  const rungUp = weighing?.sold ?? (weighing?.decision === "sure" ? weighing.candidates[0] : null);
  const codes = variant?.code ?? (item.codes.length > MOST_CODES ? `${item.codes.length} variants` : item.codes.join(", "));
  return tile({
    title: shown(variant?.label ?? item.item),
    detail: [item.group, codes].filter(Boolean).join(" · "),
    picture: item.cashier_picture,
    mark: [...item.item][0],
    pressed: isSame(rungUp, item),
    choose() {
      if (variant || !item.ask_variant) return sell({ item: item.item, group: item.group, code: variant?.code ?? item.codes[0] });
      choosingCodeOf = item;
      draw();
      $("tiles").firstElementChild.focus();
    },
  });
}

function variantTile(item, variant) {
  const { code, label, organic, unit, price } = variant;
  return tile({
    title: [organic && "Organic", price?.toFixed(2), unit && `by ${unit}`].filter(Boolean).join(" · "),
    detail: code,
    mark: shown(label),
    isMarkText: true,
    choose: () => sell({ item: item.item, group: item.group, code }),
  });
}

function found(query) {
  if (/^\d+$/.test(query)) {
    const pairs = items.flatMap((item) => item.variants.map((variant) => [item, variant]));
    const starting = pairs.filter(([, { code }]) => unpadded(code).startsWith(unpadded(query)));
    starting.sort(([, a], [, b]) => unpadded(a.code).length - unpadded(b.code).length);
    if (starting.length) return starting.slice(0, MOST_FOUND).map(([item, variant]) => itemTile(item, variant));
    return [tile({ title: `Code ${query}`, detail: "Not in the catalogue", mark: "?", choose: () => sell({ code: query }) })];
  }
  const words = folded(query).split(/\s+/);
  const starts = (item) => folded(item.item).startsWith(words[0]);
  const textOf = (item) => folded([item.item, item.group, ...item.variants.map(({ label }) => label)].join(" "));
  return items
    .filter((item) => words.every((word) => textOf(item).includes(word)))
    .sort((a, b) => starts(b) - starts(a))
    .slice(0, MOST_FOUND)
    .map((item) => itemTile(item));
}

function prompt() {
  const sold = weighing?.sold;
  if (choosingCodeOf) return `Which ${shown(choosingCodeOf.item)}?`;
  if (sold?.void) return "Taken back";
  if (sold) {
    const name = listed(sold).variants?.find(({ code }) => code === sold.code)?.label ?? sold.item;
    return `Sold as ${[name && shown(name), sold.code ?? sold.article].filter(Boolean).join(", ")}`;
  }
  if (weighing?.ask_variant) return `${shown(weighing.candidates[0].item)}. Tap it to say which`;
  if (weighing?.decision === "sure") return `${shown(weighing.candidates[0].item)}. ${PROMPTS.sure}`;
  return weighing ? PROMPTS[weighing.decision] : "Ready";
}

function draw() {
  const query = $("search").value.trim();
  const isSold = Boolean(weighing?.sold && !weighing.sold.void);
  let tiles = (weighing?.candidates ?? []).map((item) => itemTile(item));
  if (query) tiles = found(query);
  if (choosingCodeOf) tiles = choosingCodeOf.variants.map((variant) => variantTile(choosingCodeOf, variant));
  $("tiles").replaceChildren(...(tiles.length || !query ? tiles : ["Nothing matches."]));
  $("tiles").className = choosingCodeOf && tiles.length > 4 ? "many" : "";
  $("prompt").textContent = prompt();
  $("prompt").className = isSold && !choosingCodeOf ? "sold" : "";
  $("void").hidden = !isSold;
  $("picture").hidden = !weighing?.picture;
  $("no-picture").hidden = Boolean(weighing?.picture);
  if (weighing?.picture) $("picture").src = weighing.picture;
}

function startOver() {
  choosingCodeOf = null;
  $("search").value = "";
  if (!$("teaching").open && document.activeElement !== $("operator")) $("search").focus();
  draw();
}

async function sell(sale) {
  if (!weighing) return notify("Weigh something first.");
  const path = `/v1/recognitions/${encodeURIComponent(weighing.id)}`;
  try {
    const receipt = await call(`${path}/outcome`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ by: "cashier", operator: $("operator").value, quantity: weighing.sold?.quantity, ...sale }),
    });
    picks += 1;
    weighing = await call(path);
    notify(receipt.implausible && "That does not look like the picture. Tap another if it was a slip.");
    startOver();
    return receipt;
  } catch (error) {
    notify(error.message);
  }
}

async function followLane() {
  const picksBefore = picks;
  const latest = await call("/v1/latest-recognition");
  // A reply that left before the cashier's pick must not undo it on the screen.
  if (picks !== picksBefore || JSON.stringify(latest) === JSON.stringify(weighing)) return;
  const isNew = latest?.id !== weighing?.id || latest?.picture !== weighing?.picture;
  weighing = latest;
  if (isNew) notify(Object.entries(SCENE_NOTICES).find(([name]) => latest?.scene[name])?.[1]);
  isNew ? startOver() : draw();
}

async function followStatus() {
  const [status, assortment] = await Promise.all([call("/v1/status"), call("/v1/items")]);
  hasCamera = status.camera !== null;
  $("weigh").hidden = !hasCamera;
  const link = status.needs_upgrade ? "needs an upgrade" : status.sync_problem && "working offline";
  const states = [status.mode !== "active" && status.mode, status.camera === false && "no camera", link];
  $("lane").textContent = [status.lane, status.store, ...states].filter(Boolean).join(" · ");
  if (JSON.stringify(assortment) !== JSON.stringify(items)) {
    items = assortment;
    draw();
  }
}

async function weigh() {
  if (hasCamera) await call("/v1/recognitions", { method: "POST" });
  await followLane();
}

async function teach(event) {
  event.preventDefault();
  const sale = Object.fromEntries(new FormData(event.target));
  // A known code wins over a name, so the pictures would be taught as its item.
  const holder = sale.code && items.find((item) => item.codes.map(unpadded).includes(unpadded(sale.code.trim())));
  if (holder && folded(holder.item) !== folded(sale.item.trim())) {
    $("taught").textContent = `That code belongs to ${shown(holder.item)}.`;
    return;
  }
  await weigh();
  if (!weighing?.picture || weighing.sold) {
    $("taught").textContent = "Put it on the scale and weigh it first.";
  } else if (await sell(sale)) {
    taught += 1;
    $("taught").textContent = `${taught} picture${taught === 1 ? "" : "s"} taught.`;
    await followStatus();
  } else {
    $("taught").textContent = $("notice").textContent;
  }
}

function openTeaching() {
  taught = 0;
  $("taught").textContent = "";
  $("teaching").querySelector("form").reset();
  $("teaching").showModal();
}

function onKey(event) {
  if ($("teaching").open || event.target === $("operator")) return;
  const tiles = [...$("tiles").children];
  const columns = getComputedStyle($("tiles")).gridTemplateColumns.split(" ").length;
  const step = { ArrowRight: 1, ArrowLeft: -1, ArrowDown: columns, ArrowUp: -columns }[event.key];
  const place = tiles.indexOf(document.activeElement);
  if (step) tiles[place < 0 ? 0 : place + step]?.focus();
  else if (event.key === "Enter" && !event.target.closest("button")) tiles[0]?.click();
  else if (event.key === "Escape") startOver();
  else if (event.key === "F2") $("weigh").click();
  else if (event.key === "F4") openTeaching();
  else return /^\S$/.test(event.key) && $("search").focus();
  event.preventDefault();
}

async function repeat(work, pause) {
  let isLost = false;
  for (;;) {
    try {
      await work();
      if (isLost) notify(null);
      isLost = false;
    } catch {
      isLost = true;
      notify("The lane does not answer. Use the till's own lookup.");
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

$("operator").value = localStorage.operator ?? "";
$("operator").addEventListener("input", () => (localStorage.operator = $("operator").value));
$("search").addEventListener("input", () => {
  choosingCodeOf = null;
  draw();
});
$("weigh").addEventListener("click", () => weigh().catch((error) => notify(error.message)));
$("void").addEventListener("click", () => sell({ void: true }));
$("teach").addEventListener("click", openTeaching);
$("done").addEventListener("click", () => $("teaching").close());
$("teaching").addEventListener("submit", teach);
document.addEventListener("keydown", onKey);
repeat(followStatus, 5000);
repeat(followLane, POLL_MS);
