// The page's address, which keeps what is shown, so that a link, a reload and Back all lead to it.

const address = {
  read() {
    const fields = new URLSearchParams(location.hash.slice(1));
    const [first] = fields.keys();
    return first && !location.hash.includes("=") ? { at: first } : Object.fromEntries(fields);
  },

  // With `step`, Back returns to what was shown before.
  write(fields, step) {
    const hash = `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value))}`;
    if (hash === (location.hash || "#")) return;
    try {
      history[step ? "pushState" : "replaceState"](null, "", hash);
    } catch {
      // A notebook's frame has no address of its own.
    }
  },
};
