// Finds out whether a change was made when its reply was lost. The hub writes an audit entry in
// each change's own transaction, so an entry by this person that is newer than the request is proof.
import { call } from "./api.js";

const newestEntries = (limit) => call(`GET ${document.body.dataset.audit}?limit=${limit}`);

/** Return the reply to a read of the log, with `position` set to the id of its newest entry. */
export async function readLogPosition() {
  const reply = await newestEntries(1);
  return { ...reply, position: reply.data?.results?.[0]?.id ?? 0 };
}

/** Return whether the log could be read, and the `text` of this person's entry after `position`. */
export async function findOwnEntry(position) {
  const { ok, data } = await newestEntries(1000);
  const entry = ok && data.results.find(({ id, by }) => id > position && by === document.body.dataset.user);
  return { isRead: ok, text: entry?.text };
}
