// Calls to the server. A failure is an Error with a message fit to show, and the HTTP status if there is one.

const TOKEN = "retone-token";

export function setToken(token) {
  sessionStorage.setItem(TOKEN, token.trim());
}

export async function call(route, body, signal) {
  const headers = { "Content-Type": "application/json" };
  const token = sessionStorage.getItem(TOKEN);
  if (token) headers.Authorization = `Bearer ${token}`;
  let response;
  try {
    response = await fetch(`v1/${route}`, { method: body ? "POST" : "GET", body: JSON.stringify(body), headers, signal });
  } catch (error) {
    throw signal?.aborted ? error : new Error("The server does not answer. Is retone serve still running?");
  }
  if (response.ok) return response.json();
  const { detail } = await response.json().catch(() => ({}));
  const message = detail ?? `The server failed with status ${response.status}. Its log has the cause.`;
  throw Object.assign(new Error(message), { status: response.status });
}
