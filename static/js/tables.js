// A long table is searchable, and shown a page at a time.

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function addPager(table) {
  const pageRows = Number(table.dataset.paged);
  delete table.dataset.paged;
  const rows = [...table.tBodies[0].rows];
  const search = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search the table" });
  const back = element("button", { type: "button", className: "plain", textContent: "‹", ariaLabel: "Previous rows" });
  const next = element("button", { type: "button", className: "plain", textContent: "›", ariaLabel: "Next rows" });
  const place = element("span", { ariaLive: "polite" });

  let first = 0;
  function show(start) {
    first = start;
    const wanted = search.value.trim().toLowerCase();
    // Figures are not searched, or a postcode would match every row that holds those digits.
    const textOf = (row) => [...row.cells].filter((cell, index) => !index || !cell.matches(".n")).map((cell) => cell.textContent).join(" ");
    const matching = wanted ? rows.filter((row) => textOf(row).toLowerCase().includes(wanted)) : rows;
    const visible = new Set(matching.slice(first, first + pageRows));
    rows.forEach((row) => (row.hidden = !visible.has(row)));
    place.textContent = visible.size ? `${first + 1}–${first + visible.size} of ${matching.length.toLocaleString("en")}` : "No match";
    // A button that is truly disabled would drop the keyboard's focus.
    back.ariaDisabled = first === 0;
    next.ariaDisabled = first + pageRows >= matching.length;
  }
  search.oninput = () => show(0);
  search.onkeydown = (event) => event.key !== "Enter";
  back.onclick = () => back.ariaDisabled === "true" || show(first - pageRows);
  next.onclick = () => next.ariaDisabled === "true" || show(first + pageRows);

  const pager = element("div", { className: "pager" });
  pager.append(search, back, place, next);
  const head = table.closest(".card").querySelector(".card-head");
  head.insertBefore(pager, head.querySelector(".downloads"));
  show(0);
}

const addPagers = () => document.querySelectorAll("table[data-paged]").forEach(addPager);
addPagers();
document.addEventListener("htmx:after:swap", addPagers);
