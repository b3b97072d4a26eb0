// Calls to the server.

/** The server does not know the token that this page was opened with. */
export class TokenRefused extends Error {}

/** @param {string} address @param {object} [body] */
export async function call(address, body) {
  const posted = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const reply = await fetch(address, body && posted);
  if (reply.status === 401) throw new TokenRefused((await reply.json()).error);
  if (!reply.ok) throw new Error((await reply.json()).error);
  return reply;
}

/** @param {string} address @param {object} [body] @returns {Promise<any>} */
export async function json(address, body) {
  return (await call(address, body)).json();
}

/** HTML, in which the server has escaped every text. @param {string} address */
export async function view(address) {
  const template = document.createElement("template");
  template.innerHTML = await (await call(address)).text();
  return template.content;
}

/** Runs `work` one at a time, and once more if it was wanted meanwhile. @param {() => Promise<void>} work */
export function inTurn(work) {
  let [busy, wanted] = [false, false];
  return async () => {
    wanted = true;
    if (busy) return;
    busy = true;
    try {
      while (wanted) {
        wanted = false;
        await work();
      }
    } finally {
      busy = false;
    }
  };
}

let connections = 0;

/** Has every part shown afresh, since any may have missed an answer. */
export function lostConnection() {
  connections += 1;
}

/** Runs `work` only when its key is another than that of its last success. */
export function onChange() {
  let known = "";
  return async (/** @type {unknown} */ key, /** @type {() => unknown} */ work) => {
    const own = JSON.stringify([connections, key]);
    if (own === known) return;
    known = own;
    try {
      await work();
    } catch (error) {
      known = "";
      throw error;
    }
  };
}
