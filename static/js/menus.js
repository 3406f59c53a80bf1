// A menu closes on Escape, and when a click or the focus goes elsewhere.

function closeMenus(staysOpen) {
  document.querySelectorAll(".menu[open]").forEach((menu) => (menu.open = staysOpen(menu)));
}

document.addEventListener("click", ({ target }) => closeMenus((menu) => menu.contains(target) || !target.isConnected));
document.addEventListener("focusin", ({ target }) => closeMenus((menu) => menu.contains(target) || target.contains(menu)));
document.addEventListener("keydown", ({ key, target }) => {
  if (key !== "Escape") return;
  target.closest(".menu[open]")?.querySelector("summary").focus();
  closeMenus(() => false);
});
