// What forms share: errors beside their fields, rows to add and remove, and fields that depend on others.

function clearProblems(scope) {
  scope.querySelectorAll(".problem[data-from-reply]").forEach((box) => box.remove());
  scope.querySelectorAll("[aria-invalid]").forEach((field) => field.removeAttribute("aria-invalid"));
}

// The most specific visible field: "terms.2.cuts.0" is shown at "terms.2.cuts", or else in the row "terms.2".
function fieldFor(form, path) {
  const fields = [...form.elements].filter((field) => field.name && field.type !== "file" && field.checkVisibility());
  // A path may start with the kind of edit, which no field's name has.
  const last = fields.find((field) => field.name.split(":")[0].split(".").pop() === path.split(".").pop());
  if (last && !/\d/.test(path)) return last;
  for (const parts = path.split("."); parts.length; parts.pop()) {
    const name = parts.join(".");
    const found = fields.find((field) => field.name.split(":")[0] === name) ?? (parts.length > 1 && fields.find((field) => field.name.startsWith(`${name}.`)));
    if (found) return found;
  }
}

function showProblem(source, text) {
  let problem;
  try {
    problem = JSON.parse(text);
  } catch {
    problem = { cause: text || "The server did not answer.", remedy: text ? "" : "Check that it is still running." };
  }
  const form = source.closest("form");
  const target = form?.getAttribute("hx-target");
  const status = (target?.startsWith("#") ? document.querySelector(target) : form?.querySelector(".status")) ?? document.getElementById("page-status");
  source.closest(".progress")?.remove();
  clearProblems(form ?? status);
  clearProblems(status);

  const box = Object.assign(document.createElement("p"), { className: "problem", role: "alert" });
  box.dataset.fromReply = "";
  box.append(Object.assign(document.createElement("strong"), { textContent: problem.cause }), ` ${problem.remedy}`);
  const conditions = form?.querySelector('[data-repeated="filter"]');
  if (problem.suggested_filter && conditions) {
    const fix = Object.assign(document.createElement("button"), { type: "button", textContent: "Leave those rows out and fit" });
    fix.onclick = () => {
      addRow(conditions).querySelectorAll("[name]").forEach((field) => (field.value = problem.suggested_filter[field.name.split(".").pop()] ?? ""));
      form.requestSubmit();
    };
    box.append(fix);
  }

  const field = form && problem.field && fieldFor(form, problem.field);
  if (field) field.ariaInvalid = "true";
  if (target?.startsWith("#")) {
    status.replaceChildren(box);
  } else if (field) {
    const holder = field.closest("td, .row, .fields, .inline");
    holder ? holder.append(box) : (field.closest(".pair") ?? field.closest("label") ?? field).after(box);
    field.focus({ preventScroll: true });
  } else if (form && !form.contains(status)) {
    form.append(box);
  } else {
    status.replaceChildren(box);
  }
  box.scrollIntoView({ block: "nearest" });
}

function addRow(group) {
  const template = group.querySelector(":scope > template");
  const row = template.content.firstElementChild.cloneNode(true);
  group.dataset.next = Number(group.dataset.next ?? group.children.length) + 1;
  row.querySelectorAll("[name]").forEach((field) => (field.name = field.name.replace("#", group.dataset.next)));
  template.before(row);
  return row;
}

// data-when="family=tweedie|gamma" shows an element, and sends its fields, only for those values.
// The end of a name stands for that field in any row.
function showDependentFields() {
  for (const dependent of document.querySelectorAll("[data-when]")) {
    const [name, values] = dependent.dataset.when.split("=");
    const deciding = [...dependent.closest("form").querySelectorAll(`[name="${name}"], [name$=".${name}"]`)];
    dependent.hidden = !deciding.some((field) => values.split("|").includes(field.value));
    for (const field of [dependent, ...dependent.querySelectorAll("[name]")]) field.disabled = Boolean(field.closest("[data-when][hidden]"));
  }
}

// A form that sends itself gives the user a moment to go on typing in its next field, which the reply would wipe out.
const PAUSE_MS = 800;
let unsent, pause;
function send() {
  const form = unsent;
  unsent = undefined;
  if (form?.isConnected) form.requestSubmit();
}
function sendUnlessTyping() {
  const { form, type } = document.activeElement;
  clearTimeout(pause);
  if (form === unsent && type === "text") pause = setTimeout(send, PAUSE_MS);
  else send();
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-add-row]")) addRow(target.parentElement).querySelector("[name]").focus();
  if (target.matches("[data-remove-row]")) {
    target.closest("[data-repeated]").querySelector(":scope > [data-add-row]").focus();
    target.closest(".row").remove();
    showDependentFields();
  }
  if (target.matches("[data-copy]")) {
    navigator.clipboard.writeText(target.closest(".card").querySelector("pre").textContent).then(() => (target.textContent = "Copied"));
  }
});
document.addEventListener("change", ({ target }) => {
  showDependentFields();
  if (!target.form?.matches("[data-submit-on-change]")) return;
  unsent = target.form;
  setTimeout(sendUnlessTyping);
});
document.addEventListener("input", () => clearTimeout(pause));
document.addEventListener("focusout", () => setTimeout(sendUnlessTyping));
document.addEventListener("keyup", ({ key }) => key === "Enter" && send());
document.addEventListener("submit", ({ target }) => target === unsent && (unsent = undefined), true);
document.addEventListener("htmx:before:request", ({ target }) => target.matches?.("form") && clearProblems(target));
document.addEventListener("htmx:response:error", ({ target, detail }) => showProblem(target.closest ? target : document.body, detail.ctx.text));
document.addEventListener("htmx:error", ({ target, detail }) => detail.error instanceof TypeError && target instanceof Element && showProblem(target, ""));
document.addEventListener("upload:refused", ({ target, detail }) => showProblem(target, detail));
document.addEventListener("htmx:after:swap", showDependentFields);
showDependentFields();
