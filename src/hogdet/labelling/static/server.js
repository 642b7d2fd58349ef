// Requests to the methods of `Api`, in api.py. The token in the address is this folder's alone.

/** `status` is 0 if the folder's own server was not reached. */
export class RequestError extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error */
export const statusOf = (error) => (error instanceof RequestError ? error.status : 0);

/** @param {string} path @param {RequestInit} options */
async function reach(path, options = {}) {
  const response = await fetch(`api/${path}${location.search}`, options).catch(() => {
    throw new RequestError("the server has stopped", 0);
  });
  if (response.status === 403) throw new RequestError("the server on this port now has another folder open", 0);
  return response;
}

/** @returns {Promise<{ run: string, folder: string }>} */
const start = async () => (await reach("start")).json();

/** `run` changes when the server is started again. */
export const server = await start();

/** @param {string} name @param {object} fields */
async function send(name, fields) {
  const response = await reach(`${server.run}/${name}`, { method: "POST", body: JSON.stringify(fields) });
  if (response.ok) return response;
  if (response.status === 410) {
    Object.assign(server, await start());
    throw new RequestError("the server is starting", 0);
  }
  const { error } = await response.json().catch(() => ({ error: "the server failed" }));
  throw new RequestError(error, response.status);
}

/** @param {string} name */
export const ask = async (name, fields = {}) => (await send(name, fields)).json();

/** A file, as an address that lasts until it is revoked. @param {string} name */
export async function fetchFile(name, fields = {}) {
  const response = await send(name, fields);
  return {
    url: URL.createObjectURL(await response.blob()),
    name: decodeURIComponent(response.headers.get("X-File-Name") ?? ""),
  };
}

/** The function, run once at a time. Calls made meanwhile become one further run. @param {() => Promise<unknown>} run */
export function serial(run) {
  /** @type {Promise<void> | null} */
  let running = null;
  let again = false;
  return () => {
    again = true;
    running ??= (async () => {
      while (again) {
        again = false;
        await run().catch(reportError);
      }
      running = null;
    })();
    return running;
  };
}
