// Calls to Gatherer's public API.

const { api, token } = document.body.dataset;

export async function get(path, parameters = {}, signal = undefined) {
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch(`${api}${path}?${new URLSearchParams(parameters)}`, { headers, signal });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}
