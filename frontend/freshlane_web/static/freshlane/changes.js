// Sends changes to the hub one at a time, and tells the person what became of each.
import { call, explain } from "./api.js";
import { findEntry, newRequestId, readLog } from "./audit.js";
import { ask } from "./dialog.js";
import { showMessage, showNotices } from "./messages.js";
import { refresh } from "./refresh.js";

const RECHECK_MS = 2000;
// A gateway may give up while the hub is still at work, so one look at the log is not enough.
const MOST_LOG_READS = 30;
const UNKNOWN = "The hub's reply was lost, so it is not known whether your change was made.";

let queue = Promise.resolve();
let latest = 0;

/**
 * Send a change once those before it are done, and then refresh the page.
 * `onMade(data)` runs once the change is known to be made, with no data if the reply was lost,
 * and returns true if it is leaving the page. `onFailed()` runs if it was refused or is in doubt.
 */
export function sendChange(request, values, { onMade = () => {}, onFailed = () => {}, ifReplyLost = "" } = {}) {
  const send = () => attempt({ request, values, onMade, onFailed, ifReplyLost, id: newRequestId(), turn: ++latest });
  return (queue = queue.then(send, send));
}

async function attempt(change) {
  // The last message's Undo must not pass for this change's.
  showNotices();
  // If even this fails, it is certain that nothing was changed.
  const log = await readLog(1);
  if (!log.ok) return reportRefusal(change, log);
  const reply = await call(change.request, change.values, change.id);
  if (reply.ok) return (await change.onMade(reply.data)) || refresh();
  if (reply.data?.answers) return askAndResend(change, reply.data);

  // Even a refusal is checked: a browser may resend a request whose connection dropped, and it is
  // then the repeat that the hub refuses.
  const entry = await findEntry(change.id);
  if (entry.text) return reportEntry(change, entry);
  if (reply.isRefused) return reportRefusal(change, reply);
  change.onFailed();
  watchLog(change, entry);
}

/** Put the hub's question to the person, and send the form again with their answer's fields. */
async function askAndResend(change, { detail, answers }) {
  const choice = await ask("Which is it?", detail, { choices: Object.fromEntries(answers.map(({ label }, place) => [place, label])) });
  if (!choice) return change.onFailed();
  for (const [name, value] of Object.entries(answers[choice].fields)) change.values.set(name, value);
  return attempt({ ...change, id: newRequestId() });
}

async function reportRefusal(change, reply) {
  change.onFailed();
  await ask("Nothing was changed", explain(reply));
  if (reply.status !== 401) await refresh();
}

async function reportEntry(change, entry) {
  await change.onMade();
  showMessage(`The hub's reply was lost, but the audit log shows your change: ${entry.text} ${change.ifReplyLost}`, "good");
  await refresh();
}

/** Say that the outcome is unknown, and read the log until it tells or another change is sent. */
async function watchLog(change, entry) {
  showMessage(`${UNKNOWN} Checking the audit log…`, "warn");
  refresh();
  for (let reads = 0; reads < MOST_LOG_READS; reads += entry.isRead ? 1 : 0) {
    await new Promise((resolve) => setTimeout(resolve, RECHECK_MS));
    entry = await findEntry(change.id);
    if (change.turn !== latest) return;
    if (entry.text) return reportEntry(change, entry);
  }
  showMessage(`${UNKNOWN} The audit log does not show it so far. Look at this page before you try again.`, "warn");
  refresh();
}
