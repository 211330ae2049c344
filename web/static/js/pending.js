// Follows a run that is being analysed, and opens it when it is done.

const pending = document.getElementById("pending");
const bar = pending?.querySelector("progress");

for (let pause = 150; pending && bar; pause = Math.min(pause * 1.5, 1000)) {
  await new Promise((resume) => setTimeout(resume, pause));
  const response = await fetch(pending.dataset.source ?? "").catch(() => null);
  const run = await response?.json().catch(() => null);
  if (!response || response.status >= 500 || response.status === 202) continue;
  if (run?.state !== "queued") {
    location.reload();
    break;
  }
  bar.value = run.progress;
}

export {};
