// This calls the server, and keeps the page from asking it more often than it needs to.

/** The server does not know the token that this page was opened with. */
export class TokenRefused extends Error {}

/**
 * A call with a body is a POST. A refusal is thrown, with the server's reason as its message.
 * @param {string} address
 * @param {object} [body]
 */
export async function call(address, body) {
  const headers = { "Content-Type": "application/json" };
  const reply = await fetch(address, body ? { method: "POST", headers, body: JSON.stringify(body) } : {});
  if (reply.ok) return reply;
  const { error } = await reply.json();
  throw reply.status === 401 ? new TokenRefused(error) : new Error(error);
}

/** @param {string} address @param {object} [body] @returns {Promise<any>} */
export async function fetchJson(address, body) {
  return (await call(address, body)).json();
}

/** Fetches HTML, in which the server has escaped every text. @param {string} address */
export async function fetchView(address) {
  const template = document.createElement("template");
  template.innerHTML = await (await call(address)).text();
  return template.content;
}

/**
 * Gives a function that runs `work`. Calls that come while it runs lead to one more run after it.
 * @param {() => Promise<void>} work
 */
export function oneAtATime(work) {
  let isBusy = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isBusy) return;
    isBusy = true;
    try {
      while (isWanted) {
        isWanted = false;
        await work();
      }
    } finally {
      isBusy = false;
    }
  };
}

let lostConnections = 0;

/** Has every part of the page shown afresh, since any may have missed an answer. */
export function noteLostConnection() {
  lostConnections += 1;
}

/**
 * Gives a function that runs `work` only when its key differs from that of its last success.
 * @returns {(key: unknown, work: () => unknown) => Promise<void>}
 */
export function changeDetector() {
  let lastKey = "";
  return async (key, work) => {
    const newKey = JSON.stringify([lostConnections, key]);
    if (newKey === lastKey) return;
    lastKey = newKey;
    try {
      await work();
    } catch (error) {
      lastKey = "";
      throw error;
    }
  };
}
