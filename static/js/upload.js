// Sends a file as soon as it is chosen or dropped. fetch, which htmx uses, cannot report an upload's progress.

function showProgress(status, doing, fraction) {
  const label = Object.assign(document.createElement("label"), { textContent: `${doing}… ` });
  label.append(Object.assign(document.createElement("progress"), fraction < 1 ? { value: fraction } : {}));
  const holder = Object.assign(document.createElement("div"), { className: "progress" });
  holder.append(label);
  status.replaceChildren(holder);
}

function save(request, status) {
  const name = decodeURIComponent(request.getResponseHeader("Content-Disposition").split("''")[1]);
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(request.response), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  const unrated = Number(request.getResponseHeader("Unrated-Rows"));
  status.textContent = `Saved “${name}”. ${unrated ? `Rows without a rate: ${unrated.toLocaleString("en")}. The error column says why.` : "Every row has a rate."}`;
  for (const { message } of JSON.parse(request.getResponseHeader("Notices"))) {
    status.append(Object.assign(document.createElement("p"), { className: "notices", textContent: message }));
  }
}

function send(form) {
  const status = form.querySelector(".status");
  const request = new XMLHttpRequest();
  request.responseType = "blob";
  request.upload.onprogress = ({ loaded, total }) => showProgress(status, loaded < total ? "Uploading" : "Reading", loaded / total);
  request.onloadend = async () => {
    form.elements.file.value = "";
    if (request.status === 0 || request.status >= 400) {
      form.dispatchEvent(new CustomEvent("upload:refused", { bubbles: true, detail: await request.response?.text() }));
    } else if (request.getResponseHeader("HX-Redirect")) {
      location.href = request.getResponseHeader("HX-Redirect");
    } else if ("download" in form.dataset) {
      save(request, status);
    } else {
      status.innerHTML = await request.response.text();
      htmx.process(status);
    }
  };
  request.open("POST", form.getAttribute("action"));
  request.send(new FormData(form));
  showProgress(status, "Uploading", 0);
}

document.addEventListener("change", ({ target }) => {
  if (target.type === "file" && target.files.length && target.form?.matches("[data-upload]")) send(target.form);
});
for (const name of ["dragenter", "dragleave", "drop"]) {
  document.addEventListener(name, ({ target }) => target.closest?.(".drop")?.classList.toggle("over", name === "dragenter"));
}
