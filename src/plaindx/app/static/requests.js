// Sends every form without leaving the page, and then brings the parts marked data-live up to date.

const status = document.getElementById("status");
let saving = Promise.resolve(); // Changes reach the server in the order in which they were made.
let unsaved = 0;
let latest = 0;
let pressed = Promise.resolve();
let fading;

export function say(text, lasting = false) {
  clearTimeout(fading);
  status.textContent = text;
  if (!lasting) fading = setTimeout(() => (status.textContent = ""), 1800);
}

export function showOffline() {
  say("");
  document.getElementById("offline").hidden = false;
}

/** The server's response, or null if it is gone. A later launch has another key, and so refuses this page. */
export async function ask(url, options) {
  const response = await fetch(url, options).catch(() => null);
  if (response && response.status !== 403) return response;
  showOffline();
  return null;
}

/** Shows a message at the end of `place`, or clears it. */
export function complain(place, message) {
  place.querySelector(":scope > .error")?.remove();
  if (!message) return;
  const note = Object.assign(document.createElement("p"), { className: "error", textContent: message });
  note.setAttribute("role", "alert");
  place.append(note);
  say("");
}

/** Acts on the answer to a POST. Returns whether the page stays, and should be refreshed. */
export function follow(answer, place) {
  complain(place, answer.error);
  if (answer.go) location.assign(answer.go);
  if (answer.stopped) document.body.replaceChildren(document.getElementById("stopped").content);
  return !(answer.error || answer.go || answer.stopped);
}

/** Gives `old` the content of `fresh`, and keeps the focus, open folds, and text that is being typed or was refused. */
export function swap(old, fresh) {
  const twin = (element) => (element.id ? fresh.querySelector(`#${CSS.escape(element.id)}`) : null);
  const focused = old.contains(document.activeElement) ? document.activeElement : null;
  const columnsOf = (form) => form.elements.columns?.value;
  for (const fold of old.querySelectorAll("details[id]")) twin(fold)?.toggleAttribute("open", fold.open);
  const typed = focused?.matches("input:not([type=checkbox], [type=radio], [type=file])") ? focused : null;
  const draft = typed && { value: typed.value, edited: typed.dataset.edited, at: [typed.selectionStart, typed.selectionEnd] };
  for (const form of old.querySelectorAll("form[data-auto]:has(> .error)")) {
    const other = twin(form.querySelector("[id]"))?.form;
    if (other && columnsOf(other) === columnsOf(form) && !form.contains(focused)) other.replaceWith(form);
  }
  const next = focused && twin(focused);
  if (typed) typed.dataset.leaving = true; // Removing it fires "change", although the user has not finished.
  for (const name of fresh.getAttributeNames()) old.setAttribute(name, fresh.getAttribute(name));
  old.replaceChildren(...fresh.childNodes);
  if (next && draft?.edited) Object.assign(next, { value: draft.value }).dataset.edited = true;
  if (focused) (next ?? document.getElementById("main")).focus({ preventScroll: true });
  if (next && draft) next.setSelectionRange(...draft.at);
}

/** Fetches this page again and takes over its live parts. A page without any is simply loaded again. */
export async function refresh() {
  const turn = ++latest;
  const parts = [...document.querySelectorAll("[data-live]")];
  if (!parts.length) return location.reload();
  document.body.classList.add("updating");
  let response = await ask(location.href);
  for (let tries = 0; response?.status === 202 && turn === latest; tries++) {
    if (tries === 6) return location.reload(); // Long work gets its own page, with progress and Cancel.
    say("Working …", true);
    response = await ask(location.href);
  }
  const html = await response?.text();
  await pressed;
  if (turn !== latest) return;
  document.body.classList.remove("updating");
  if (!response) return;
  const page = new DOMParser().parseFromString(html, "text/html");
  if (!parts.every((part) => page.getElementById(part.id))) return location.reload();
  for (const part of parts) swap(part, page.getElementById(part.id));
  if (status.textContent === "Working …") say("Up to date");
  document.dispatchEvent(new Event("refreshed"));
}

/** The server's response, once the job that it needs has ended. */
async function whenReady(url) {
  let response;
  do response = await ask(url);
  while (response?.status === 202);
  return response;
}

function send(form, url = form.getAttribute("action")) {
  const body = new URLSearchParams(new FormData(form));
  const then = form.closest("[data-then]")?.dataset.then;
  document.body.dataset.unsaved = ++unsaved;
  latest++;
  saving = saving.then(async () => {
    const response = await ask(url, { method: "POST", body });
    const answer = (await response?.json().catch(() => null)) ?? { error: "This was not saved." };
    document.body.dataset.unsaved = --unsaved;
    document.body.classList.remove("updating");
    if (!follow(answer, form) || document.getElementById("busy")) return;
    say("Saved");
    if ("clear" in form.dataset) form.reset();
    if (unsaved || "stay" in form.dataset) return;
    refresh().then(() => {
      if (!then) return;
      document.getElementById(then)?.focus();
      scrollTo(0, 0);
    });
  });
}

function commit(control) {
  if (control.dataset.leaving || !control.form?.matches("[data-auto]")) return;
  delete control.dataset.edited;
  send(control.form);
}

const isText = (control) => control.matches("input:not([type])");
document.addEventListener("input", ({ target }) => isText(target) && (target.dataset.edited = true));
document.addEventListener("change", ({ target }) => isText(target) || commit(target));
document.addEventListener("focusout", ({ target }) => target.dataset?.edited && commit(target));
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !isText(event.target) || !event.target.form?.matches("[data-auto]")) return;
  event.preventDefault();
  if (event.target.dataset.edited) commit(event.target);
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  send(form, event.submitter?.getAttribute("formaction") ?? undefined);
});

// A button must not be replaced between being pressed and being let go, or the click would be lost.
document.addEventListener("pointerdown", ({ target }) => {
  if (!target.closest("button, a, summary, label, [type=checkbox], [type=radio]")) return;
  pressed = new Promise((resolve) => {
    addEventListener("pointerup", () => setTimeout(resolve), { once: true });
    setTimeout(resolve, 1000);
  });
});

/** Prints another page from a frame that is not seen, once that page is ready. */
async function printPage(url) {
  if (!(await whenReady(url))?.ok) return refresh();
  document.getElementById("printed")?.remove();
  const frame = Object.assign(document.createElement("iframe"), { id: "printed", title: "The card", src: url, tabIndex: -1 });
  frame.onload = () => frame.contentWindow.print();
  document.body.append(frame);
}

document.addEventListener("click", (event) => {
  if (event.target.dataset.print) saving.then(() => printPage(event.target.dataset.print));
  const link = event.target.closest("a[href]:not([target])");
  if (!link || !unsaved) return;
  event.preventDefault(); // The next page must see what was typed last.
  saving.then(() => document.querySelector(".error") || location.assign(link.href));
});

// Text that was typed but not yet left is saved as the tab closes or reloads.
addEventListener("pagehide", () => {
  const form = document.querySelector("form[data-auto]:has([data-edited])");
  if (form) navigator.sendBeacon(form.getAttribute("action"), new URLSearchParams(new FormData(form)));
});

// Another tab may have changed the settings meanwhile.
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && !unsaved && document.querySelector("[data-live]")) refresh();
});

document.getElementById("add-line")?.addEventListener("click", () => {
  const lines = document.getElementById("lines");
  const line = lines.appendChild(lines.lastElementChild.cloneNode(true));
  for (const input of line.querySelectorAll("input")) input.value = input.name === "points" ? "1" : "";
  line.querySelector("input").focus();
});
