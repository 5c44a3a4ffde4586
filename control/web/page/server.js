// Requests to the program that served this page.

/** @typedef {Record<string, string | number | boolean | string[] | null | undefined>} Values */

/** The token is taken off the address at once, since the screen may be on a projector. */
function takeToken() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");

  if (given) {
    sessionStorage.setItem("token", given);
    history.replaceState(null, "", location.pathname);
  }
  return sessionStorage.getItem("token") ?? "";
}

const headers = { Authorization: `Bearer ${encodeURIComponent(takeToken())}` };

addEventListener("hashchange", () => location.reload());

/** The server has gone, or is not the one that gave the token. */
export class Disconnected extends Error {}

/** @type {(path: string, options: RequestInit) => Promise<Response>} */
async function request(path, options) {
  const response = await fetch(path, { headers, ...options }).catch((error) => {
    throw options.signal?.aborted
      ? error
      : new Disconnected("the fabric, or its server, has ended");
  });

  if (response.status === 401)
    throw new Disconnected("this page needs the whole address that `ibemu web` prints");
  if (!response.ok) throw new Error((await response.json()).error.message);
  return response;
}

/** @type {(path: string, values?: Values) => Promise<any>} */
export async function get(path, values = {}) {
  const given = Object.entries(values).filter(([, value]) => value !== null);
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));

  return (await request(`${path}?${query}`, {})).json();
}

/**
 * Traffic and captures end when `signal` aborts them, or when the page closes.
 * @type {(path: string, values: Values, signal?: AbortSignal) => Promise<Response>}
 */
export const send = (path, values, signal) =>
  request(path, { method: "POST", body: JSON.stringify(values), signal });

/** @type {(path: string, values?: Values, signal?: AbortSignal) => Promise<any>} */
export const post = async (path, values = {}, signal) => (await send(path, values, signal)).json();
