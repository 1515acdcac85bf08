// Tells the server what an address does not: the reader's time zone, and the project that they
// are in, which the admin's pages do not name. `memory.web.surroundings` reads both.

const project = new URL(document.querySelector(".site-brand").href).searchParams.get("project");

function tell(name, value) {
  if (value) document.cookie = `aisquare_${name}=${value}; path=/; max-age=31536000; samesite=lax`;
}

function tellBoth() {
  tell("zone", Intl.DateTimeFormat().resolvedOptions().timeZone);
  tell("project", project);
}

tellBoth();
// Another tab may have shown another project since.
addEventListener("focus", tellBoth);
