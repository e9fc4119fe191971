// The rule editor. The server does the thinking; this only keeps its replies from overtaking the keyboard.
(() => {
  "use strict";

  const editor = document.getElementById("rule-editor");
  const { elements } = editor.closest("form");
  const editsAtSend = new WeakMap();
  let edits = 0;

  function changed(control) {
    for (const type of ["change", "input"]) control.dispatchEvent(new Event(type, { bubbles: true }));
  }

  function onClick(selector, handle) {
    editor.addEventListener("click", ({ target }) => {
      const button = target.closest(selector);
      if (button) handle(button);
    });
  }

  // The server must know which fields were edited after the text, or the text would overrule them.
  function touch(name) {
    const names = new Set(elements.touched.value.split(" "));
    elements.touched.value = [...names.add(name)].join(" ").trim();
  }

  editor.addEventListener("input", ({ target }) => {
    edits++;
    if (target === elements.text) elements.touched.value = "";
    else if (target.closest("#editor-fields")) touch(target.closest(".builder")?.dataset.name ?? target.name);
  });

  // A reply to an older state would undo what has been typed since. The next request is already on its way.
  editor.addEventListener("htmx:beforeRequest", ({ detail }) => {
    if (detail.elt.getAttribute("hx-swap") === "none") editsAtSend.set(detail.xhr, edits);
  });
  editor.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (!editsAtSend.has(detail.xhr)) return;
    if (editsAtSend.get(detail.xhr) !== edits) detail.shouldSwap = false;
    else if (detail.shouldSwap) elements.touched.value = "";
  });

  // The fields take the reply's values where they stand: replacing them would close a list that is open.
  function copyValues(from, to) {
    const isReplacedWhole = (control) => control.closest(".builder, #editor-links");
    for (const control of from.querySelectorAll("[name]")) {
      const mine = to.querySelector(`#${control.id || "none"}`);
      if (!mine || isReplacedWhole(control)) continue;
      // Ids count the people on offer, who may have changed.
      if (control.matches("[type=checkbox]") && mine.value !== control.value) continue;
      if (control.matches("select") && mine.length !== control.length) mine.replaceChildren(...control.cloneNode(true).children);
      if (control.matches("[type=radio], [type=checkbox]")) mine.checked = control.checked;
      else if (mine.value.trim() !== control.value.trim()) mine.value = control.value;
    }
  }

  const valuesOf = (part) => [...part.querySelectorAll("[name]")].map(({ value }) => value).join("\n");

  editor.addEventListener("htmx:oobBeforeSwap", ({ detail }) => {
    const [from, to] = [detail.fragment.querySelector("#editor-fields"), detail.target];
    if (!from) return;
    detail.shouldSwap = false;
    // Which controls there are differs only for a global or core rule.
    if (["is_global", "tier"].some((name) => from.querySelector(`[name=${name}]`) && !elements[name])) {
      detail.shouldSwap = true;
      return;
    }
    copyValues(from, to);
    const [folds, parts] = [":not(.builder) > details", ".builder, #editor-links"];
    const newFolds = from.querySelectorAll(folds);
    to.querySelectorAll(folds).forEach((fold, at) => (fold.open ||= newFolds[at].open));
    const newParts = from.querySelectorAll(parts);
    to.querySelectorAll(parts).forEach((part, at) => {
      if (valuesOf(part) !== valuesOf(newParts[at])) part.replaceWith(newParts[at]);
    });
    to.dispatchEvent(new Event("change", { bubbles: true }));
  });

  // Enter in a one-line field would save a rule that its author is still trying out.
  editor.addEventListener("keydown", (event) => {
    const isBareEnter = event.key === "Enter" && !event.ctrlKey && !event.metaKey;
    if (isBareEnter && event.target.matches("input")) event.preventDefault();
  });

  onClick("[data-write]", (button) => {
    elements.text.value = button.dataset.write;
    elements.text.focus();
    changed(elements.text);
  });

  onClick("[data-choose-mode]", (button) => {
    elements.mode.value = button.dataset.chooseMode;
    touch("mode");
    changed(editor);
  });

  onClick("[data-teach]", (button) => {
    const message = elements.trial_message.value.trim();
    for (const name of ["trigger_examples", "trigger_counter_examples"]) {
      const others = elements[name].value.split("\n").filter((line) => line.trim() && line.trim() !== message);
      elements[name].value = (name === button.dataset.teach ? [...others, message] : others).join("\n");
      touch(name);
    }
    changed(editor);
  });

  // A row's value offers other fields, the named lists, or what its own field may hold.
  editor.addEventListener("focusin", ({ target }) => {
    if (!target.matches(".builder-value")) return;
    const row = target.closest(".builder-row");
    const field = row.querySelector(".builder-field");
    const values = [...document.querySelectorAll("[data-values-of]")].find(({ dataset }) => dataset.valuesOf === field.value.trim());
    let list = row.querySelector(".builder-against").value === "field" ? field.list : values;
    if (row.querySelector("[name$=_operator]").value.endsWith("inList")) list = document.getElementById("known-lists");
    if (list) target.setAttribute("list", list.id);
    else target.removeAttribute("list");
  });

  onClick("[data-add-row]", (button) => {
    const builder = button.closest(".builder");
    const row = builder.querySelector("template").content.firstElementChild.cloneNode(true);
    builder.querySelector(".builder-rows").append(row);
    row.querySelector("input").focus();
  });

  onClick("[data-remove-row]", (button) => {
    button.closest(".builder").querySelector("[data-add-row]").focus();
    touch(button.closest(".builder").dataset.name);
    button.closest(".builder-row").remove();
    changed(editor);
  });
})();
