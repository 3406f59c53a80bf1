// The link carries its code after "#", which browsers never send, so no proxy logs it.
const field = document.querySelector('[name="code"]');
field.value ||= location.hash.slice(1);
history.replaceState(null, "", location.pathname);
