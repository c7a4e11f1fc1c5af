// Finds out whether a change was made when its reply was lost. The hub writes an audit entry in
// each change's own transaction, so an entry with the request's id is proof.
import { call } from "./api.js";

export const readLog = (limit) => call(`GET ${document.body.dataset.audit}?limit=${limit}`);

// Not crypto.randomUUID, which a hub on plain HTTP does not have.
export const newRequestId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Return whether the log could be read, and the `text` of this request's entry if it has one. */
export async function findEntry(requestId) {
  const { ok, data } = await readLog(1000);
  const entry = ok && data.results.find((one) => one.request_id === requestId);
  return { isRead: ok, text: entry?.text };
}
