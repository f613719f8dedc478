// Updates the live page in place. The server writes all of it, so this only fetches the
// same address again and changes what differs, without moving what the reader is using.
// It also completes the symbols of a question.

const refreshMillis = 2000;
const patienceMillis = 10000;

/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;
/** @type {XMLHttpRequest | undefined} */
let request;

function running() {
  return document.body.hasAttribute("data-running");
}

function schedule() {
  document.querySelector("time")?.classList.toggle("running", running());
  if (running()) timer = setTimeout(refresh, refreshMillis);
}

// XMLHttpRequest parses HTML by itself, so a host that requires trusted types allows it.
function refresh() {
  clearTimeout(timer);
  request?.abort();
  const sent = (request = new XMLHttpRequest());
  sent.open("GET", location.href);
  sent.responseType = "document";
  sent.timeout = patienceMillis;
  sent.onload = sent.onerror = sent.ontimeout = () => {
    const fresh = sent.responseXML;
    if (fresh?.getElementById("stale")) {
      document.title = fresh.title;
      update(document.body, fresh.body);
      schedule();
    } else {
      showStale(sent.status ? `the answer was HTTP ${sent.status}` : "there is no answer");
    }
  };
  sent.send();
}

/** @param {string} why */
function showStale(why) {
  const notice = document.getElementById("stale");
  const time = document.querySelector("time");
  if (notice && time) {
    notice.textContent = `Stale: this is from ${time.textContent}, as ${why}. Trying again.`;
    time.classList.remove("running");
  }
  if (!document.title.startsWith("Stale")) document.title = `Stale · ${document.title}`;
  timer = setTimeout(refresh, refreshMillis);
}

/** @returns {Range | undefined} */
function selected() {
  const selection = getSelection();
  return selection && !selection.isCollapsed ? selection.getRangeAt(0) : undefined;
}

/**
 * Whether the reader points at an element, or has the focus or a selection in it.
 * @param {Element} element
 */
function inUse(element) {
  return element.matches(":hover, :focus-within") || Boolean(selected()?.intersectsNode(element));
}

/**
 * Whether a text is being selected. A selection of more than a line must not stop the page.
 * @param {Node} text
 */
function isPicked(text) {
  const range = selected();
  return Boolean(range?.intersectsNode(text) && text.parentElement?.closest("p, li, tr, h3, .row")?.contains(range.commonAncestorContainer));
}

/**
 * Names the children of an element: items of a list by data-key, and others by kind and rank.
 * @param {Element} parent
 * @returns {Map<string, ChildNode>}
 */
function childrenOf(parent) {
  /** @type {Map<string, number>} */
  const ranks = new Map();
  return new Map(
    Array.from(parent.childNodes, (node) => {
      const kind = node instanceof Element ? (node.getAttribute("data-key") ?? `${node.nodeName}#${node.id}.${node.classList[0]}`) : "";
      const rank = ranks.get(kind) ?? 0;
      ranks.set(kind, rank + 1);
      return [`${rank} ${kind}`, node];
    }),
  );
}

/** @param {Node | undefined} node @returns {node is Element} */
function isItem(node) {
  return node instanceof Element && node.hasAttribute("data-key");
}

/**
 * Makes a node like a fresh one of its kind.
 * @param {Node} node
 * @param {Node} fresh
 */
function update(node, fresh) {
  if (node.isEqualNode(fresh) || (node instanceof HTMLFormElement && node.matches(":focus-within"))) return;
  if (!(node instanceof Element && fresh instanceof Element)) {
    if (!isPicked(node)) node.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  const held = node.querySelector(":scope > [data-key]") !== null && inUse(node);
  // Examples stay true, so a list of them can wait until the reader has left it.
  if (!(held && node.matches(".examples"))) updateChildren(node, fresh, held);
}

/**
 * A held list keeps its items in their order. New ones follow, and those that have gone fade.
 * @param {Element} parent
 * @param {Element} fresh
 * @param {boolean} held
 */
function updateChildren(parent, fresh, held) {
  const have = childrenOf(parent);
  const want = childrenOf(fresh);
  for (const [key, node] of have) {
    if (want.has(key)) continue;
    if (held && isItem(node) && (inUse(node) || isAboveUse(node))) node.classList.add("gone");
    else node.remove();
  }
  let next = parent.firstChild;
  for (const [key, wanted] of want) {
    const node = have.get(key);
    if (node) update(node, wanted);
    if (held && isItem(wanted)) {
      const last = Array.from(parent.children).findLast(isItem);
      if (!node) parent.insertBefore(wanted, last ? last.nextSibling : next);
      while (isItem(next ?? undefined)) next = next?.nextSibling ?? null;
    } else if (node && node === next) {
      next = node.nextSibling;
    } else {
      parent.insertBefore(node ?? wanted, next);
    }
  }
}

/** @param {Element} item */
function isAboveUse(item) {
  for (let below = item.nextElementSibling; below; below = below.nextElementSibling) {
    if (inUse(below)) return true;
  }
  return false;
}

/**
 * Returns where the symbol or name begins that ends at the caret.
 * @param {HTMLInputElement} input
 */
function wordStart(input) {
  const before = input.value.slice(0, input.selectionStart ?? 0);
  const last = Array.from(before.matchAll(/(?:[^\s"()[\]{}|^*+?,<>/]|"(?:[^"\\]|\\.)*"?)+/g)).at(-1);
  return last && last.index + last[0].length === before.length ? last.index : before.length;
}

/**
 * Offers the symbols and numbers that have the word at the caret in them, or all if none has.
 * @param {HTMLInputElement} input
 */
function offer(input) {
  const plain = (/** @type {string} */ text) => text.replaceAll('"', "").toLowerCase();
  const word = plain(input.value.slice(wordStart(input), input.selectionStart ?? 0));
  const offers = Array.from(input.form?.querySelectorAll(".offers button") ?? []);
  const matching = new Set(offers.filter((button) => plain(button.textContent ?? "").includes(word)));
  for (const button of offers) button.toggleAttribute("hidden", matching.size > 0 && !matching.has(button));
}

/**
 * Puts an offer at the caret, in place of the word that it completes.
 * @param {HTMLInputElement} input
 * @param {string} text
 */
function accept(input, text) {
  const start = wordStart(input);
  const end = input.selectionEnd ?? 0;
  const word = input.value.slice(start, input.selectionStart ?? 0).replaceAll('"', "").toLowerCase();
  const completes = word !== "." && text.replaceAll('"', "").toLowerCase().includes(word);
  input.setRangeText(completes ? text : ` ${text}`, completes ? start : end, end, "end");
  input.focus();
  offer(input);
}

/** @param {Event} event @returns {HTMLElement | null} */
function offerOf(event) {
  return event.target instanceof Element ? event.target.closest(".offers button") : null;
}

document.addEventListener("input", (event) => {
  if (event.target instanceof HTMLInputElement) offer(event.target);
});
// The caret stays in the question.
document.addEventListener("mousedown", (event) => {
  if (offerOf(event)) event.preventDefault();
});
document.addEventListener("click", (event) => {
  const input = document.getElementById("question");
  const picked = offerOf(event)?.textContent;
  if (picked && input instanceof HTMLInputElement) accept(input, picked);
  if (event.target instanceof HTMLAnchorElement && event.target.id === "pause") {
    event.preventDefault();
    history.replaceState(null, "", event.target.href);
    refresh();
  }
});

// A question with a mistake has the caret at it.
const question = document.querySelector("#question[autofocus]");
if (question instanceof HTMLInputElement) {
  const at = Number(question.dataset["caret"] ?? question.value.length);
  question.setSelectionRange(at, at);
}
schedule();
