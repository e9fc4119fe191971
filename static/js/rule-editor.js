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

  editor.addEventListener("input", () => edits++);

  // A reply to an older state would undo what has been typed since. The next request is already on its way.
  editor.addEventListener("htmx:beforeRequest", ({ detail }) => {
    if (detail.elt.getAttribute("hx-swap") === "none") editsAtSend.set(detail.xhr, edits);
  });
  editor.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if ((editsAtSend.get(detail.xhr) ?? edits) !== edits) detail.shouldSwap = false;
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
    changed(editor);
  });

  onClick("[data-teach]", (button) => {
    const message = elements.trial_message.value.trim();
    for (const name of ["examples", "counter_examples"]) {
      const others = elements[name].value.split("\n").filter((line) => line.trim() && line.trim() !== message);
      elements[name].value = (name === button.dataset.teach ? [...others, message] : others).join("\n");
    }
    changed(editor);
  });

  onClick("[data-add-row]", (button) => {
    const builder = button.closest(".builder");
    const row = builder.querySelector("template").content.firstElementChild.cloneNode(true);
    builder.querySelector(".builder-rows").append(row);
    row.querySelector("input").focus();
  });

  onClick("[data-remove-row]", (button) => {
    button.closest(".builder").querySelector("[data-add-row]").focus();
    button.closest(".builder-row").remove();
    changed(editor);
  });
})();
