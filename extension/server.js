// The pairing with one Sendonce workspace, and the calls made under it.

const LOCAL_HOSTS = ["localhost", "127.0.0.1", "[::1]"];

export class Unpaired extends Error {}

// A pairing code is the address to call, then "#", then the token.
function parse(code) {
  const url = URL.canParse(code) ? new URL(code) : null;
  if (!url?.hash) throw new Error("That is not a pairing code. Copy all of it from Sendonce.");
  if (url.protocol !== "https:" && !LOCAL_HOSTS.includes(url.hostname)) {
    throw new Error("The extension only pairs with a Sendonce that is served over https.");
  }
  return { address: url.origin + url.pathname, token: url.hash.slice(1) };
}

export const pair = (code) => chrome.storage.local.set({ pairing: parse(code.trim()) });

export const unpair = () => chrome.storage.local.remove("pairing");

export async function call(path, body) {
  const { pairing } = await chrome.storage.local.get("pairing");
  if (!pairing) throw new Unpaired("");
  const response = await fetch(pairing.address + path, {
    method: "POST",
    headers: { Authorization: `Bearer ${pairing.token}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
    credentials: "omit",
    redirect: "error",
    signal: AbortSignal.timeout(20_000),
  }).catch(() => {
    throw new Error(`Sendonce did not answer at ${new URL(pairing.address).host}. Try again in a moment.`);
  });
  const answer = await response.json().catch(() => ({}));
  if (response.status === 401) {
    await unpair();
    throw new Unpaired(answer.detail);
  }
  if (!response.ok) throw new Error(answer.detail ?? `Sendonce answered with status ${response.status}.`);
  return answer;
}
