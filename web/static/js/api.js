/**
 * Calls the server's API. A refusal throws an Error with the server's own words.
 * @param {string} method
 * @param {string} url
 * @param {unknown} [body] sent as JSON
 * @returns {Promise<any>} the answer, or undefined where it has no body
 */
export async function request(method, url, body) {
  const content = body === undefined ? {} : { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(url, { method, ...content }).catch(() => {
    throw new Error("The server did not answer. Check the connection and try again.");
  });
  const answer = await response.json().catch(() => undefined);
  if (!response.ok) throw new Error(answer?.error ?? `The server answered ${response.status}.`);
  return answer;
}
