// Calls the REST API, and puts its refusals into words.
const TIMEOUT_MS = 60_000;

/**
 * Send a request such as "POST /path", and return `{ ok, isRefused, status, data }`.
 * If it is neither ok nor refused, the reply was lost and the hub may or may not have acted.
 */
export async function call(request, values, requestId) {
  const [method, url] = request.split(" ");
  const isMultipart = values instanceof FormData;
  const body = isMultipart || !values ? values : JSON.stringify(values);
  const headers = { "X-CSRFToken": document.body.dataset.csrf, ...(!isMultipart && { "Content-Type": "application/json" }) };
  if (requestId) headers["X-Request-ID"] = requestId;
  // Files may take any time to upload.
  const signal = isMultipart ? null : AbortSignal.timeout(TIMEOUT_MS);
  try {
    const response = await fetch(url, { method, body, headers, signal, cache: "no-store" });
    const { ok, status } = response;
    if (ok) return { ok, status, data: status === 204 ? null : await response.json() };
    return { ok, status, isRefused: status < 500, data: await response.json().catch(() => null) };
  } catch {
    return { ok: false, isRefused: false };
  }
}

/** Return the values as a multipart body. */
export function multipart(values) {
  const body = new FormData();
  for (const [name, value] of Object.entries(values)) [value].flat().forEach((one) => body.append(name, one));
  return body;
}

/** Return why a request that changed nothing failed. */
export function explain({ isRefused, status, data }) {
  if (!isRefused) return "The hub cannot be reached, so nothing was sent. Try again in a moment.";
  if (status === 401) return "Your session has ended. Reload the page to sign in again.";
  if (data?.detail) return data.detail;
  if (data?.refusal) return data.refusal;
  if (data?.rejected) return data.rejected.filter((row) => row.stops_the_import).map((row) => `${row.sheet} Row ${row.row}: ${row.reason}`).join(" ");
  if (data?.examples || data?.stores) return "Select at least one first, or reload the page if you did.";
  const flatten = (value) => (typeof value === "string" ? value : Object.values(value).map(flatten).join(" "));
  const problems = Object.entries(data ?? {}).map(([name, value]) => `${name.replaceAll("_", " ")}: ${flatten(value)}`);
  return problems.join(" ") || `The request was refused, with status ${status}.`;
}
