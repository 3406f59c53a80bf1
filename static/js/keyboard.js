// Keeps a keyboard user's place when the page changes under them, and stops a key from doing more than was meant.

const CONTROLS = "a[href], button, summary, input:not([type=hidden]), select, textarea, [tabindex]";

// What a control is, in terms that outlast a swap. Addresses do not, since each version of a model has its own.
function identityOf(control) {
  const label = control.ariaLabel ?? (control.matches("a, button, summary") ? control.textContent.trim() : "");
  const choice = control.matches("[type=checkbox], [type=radio]") ? control.value : "";
  return JSON.stringify([control.tagName, control.name, label, choice, control.closest("nav")?.ariaLabel]);
}

const alike = (identity) => [...document.querySelectorAll(CONTROLS)].filter((each) => identityOf(each) === identity);

let focused; // The last control that the user was on.
let place; // Where that was, while it is gone from the page.

function notePlace() {
  if (!focused?.isConnected) return;
  const identity = identityOf(focused);
  place = { identity, index: alike(identity).indexOf(focused) };
}

function restoreFocus() {
  if (!focused || !document.activeElement.matches("body, #content")) return;
  const same = focused.isConnected ? [focused] : place ? alike(place.identity) : [];
  const control = same[place?.index] ?? same.at(-1);
  control?.focus({ preventScroll: true });
  // The control may be yet to come, behind a progress bar, so the place is kept.
  if (document.activeElement !== control) document.getElementById("content").focus({ preventScroll: true });
  else if (control.matches(":focus-visible")) control.scrollIntoView({ block: "nearest" });
}

document.addEventListener("focusin", ({ target }) => target.id !== "content" && (focused = target));
document.addEventListener("pointerdown", () => (focused = undefined));
document.addEventListener("htmx:before:swap", notePlace);
// Later, once other scripts have added their controls and a disabled button is enabled again.
for (const name of ["htmx:after:swap", "htmx:finally:request"]) document.addEventListener(name, () => setTimeout(restoreFocus));

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  // On a closed list these keys choose at once, which would refit the model at every option on the way.
  const chooses = /^(Arrow.*|Page.*|Home|End|\S)$/.test(key) && !event.ctrlKey && !event.metaKey && !event.altKey;
  if (chooses && target.matches("[data-submit-on-change] select") && target.showPicker) {
    event.preventDefault();
    target.showPicker();
  }
});
