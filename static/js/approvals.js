// The review desk: switching a card to its edit or reject form, and keeping a reviewer's place across swaps.
(() => {
  "use strict";

  const boxes = () => [...document.querySelectorAll(".queue [name=ids]")];
  const list = () => document.querySelector(".queue-list");
  let ticked = new Set();
  let scrollTop = 0;

  function countTicks() {
    const chosen = boxes().filter((box) => box.checked);
    ticked = new Set(chosen.map((box) => box.value));
    const lines = chosen.map((box) => Object.assign(document.createElement("li"), { textContent: box.dataset.summary }));
    document.querySelector("[data-ticked-list]")?.replaceChildren(...lines);
    document.querySelectorAll("[data-ticked-count]").forEach((count) => (count.textContent = ticked.size));
  }

  // In the browser, so that a reason can be typed straight after the key that opens its form.
  function switchMode(card, mode) {
    card.dataset.mode = mode;
    const field = card.querySelector(`form[data-in=${mode}] :is(textarea, select, input:not([type=hidden]))`);
    const target = field ?? card.querySelector("h2");
    if (!field) target.tabIndex = -1;
    target.focus();
  }

  function revealOpenRow() {
    const row = list()?.querySelector("[aria-current]");
    if (!row) return;
    const [inner, outer] = [row.getBoundingClientRect(), list().getBoundingClientRect()];
    const bottom = Math.min(outer.bottom, innerHeight);
    list().scrollTop += Math.min(inner.top - outer.top, 0) + Math.max(inner.bottom - bottom, 0);
  }

  document.addEventListener("click", (event) => {
    const control = event.target.closest("[data-switch], [data-reason], [data-close]");
    if (!control) return;
    event.preventDefault();
    if (control.dataset.switch) return switchMode(control.closest(".request"), control.dataset.switch);
    if ("close" in control.dataset) return control.closest("dialog").close();
    control.form.elements.reason.value = control.dataset.reason;
    control.form.elements.reason.focus();
  });

  // Back and Undo load the offer afresh, with the reach of the draft, which may be wider than the chosen one.
  function keepReach({ target }) {
    const group = target.closest("[data-kept-as]");
    if (group) sessionStorage.setItem(group.dataset.keptAs, target.value);
  }

  function restoreReaches() {
    for (const radio of document.querySelectorAll("[data-kept-as] input")) {
      if (radio.value === sessionStorage.getItem(radio.closest("[data-kept-as]").dataset.keptAs)) radio.checked = true;
    }
  }

  document.addEventListener("change", keepReach);
  ["htmx:afterSwap", "htmx:historyRestore"].forEach((type) => document.addEventListener(type, restoreReaches));
  addEventListener("pageshow", restoreReaches);

  // A phone draws the first card behind the queue, where nobody has it open.
  document.addEventListener("htmx:beforeRequest", (event) => {
    const { elt } = event.detail;
    if (elt.matches("[data-watch]") && !elt.closest(".request").offsetParent) event.preventDefault();
  });

  // The same words again would be read out again.
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (detail.target.id !== "card-news") return;
    if (detail.target.dataset.shown === detail.serverResponse) detail.shouldSwap = false;
    detail.target.dataset.shown = detail.serverResponse;
  });

  document.addEventListener("change", countTicks);
  document.addEventListener("htmx:beforeSwap", () => (scrollTop = list()?.scrollTop ?? 0));
  document.addEventListener("htmx:afterSwap", ({ target }) => {
    if (!list() || !target.matches("#desk, #queue")) return;
    boxes().forEach((box) => (box.checked = ticked.has(box.value)));
    countTicks();
    list().scrollTop = scrollTop;
    if (target.id !== "desk") return;
    scrollTo(0, Math.min(scrollY, scrollY + target.getBoundingClientRect().top - 72));
    revealOpenRow();
  });
  countTicks();
  revealOpenRow();
})();
