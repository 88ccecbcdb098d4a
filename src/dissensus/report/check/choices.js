// The ways to answer: a key and a button for each label, a search among many, or a typed number.

const [CHOICES, RANGES] = [new Map(PAGE.choices), new Map(PAGE.ranges)];
const [DIGITS, LETTERS] = ["123456789", "abcdefghijklmnopqrstuvwxyz"];
const MOST_BUTTONS = 200;

// Initials where they tell the labels apart, and else the labels' places.
function keysOf(labels) {
  const initials = labels.map((label) => label[0].toLowerCase());
  // A number answers to no key but itself.
  const fits = (label, n) => LETTERS.includes(initials[n]) || /^\d$/.test(label);
  if (new Set(initials).size === labels.length && labels.every(fits)) return initials;
  if (labels.length <= DIGITS.length && !initials.some((own) => /[\d+-]/.test(own))) return [...DIGITS];
  return labels.length <= LETTERS.length ? [...LETTERS] : null;
}

const choices = {
  show(row, given, answer) {
    const offered = CHOICES.get(row.question ?? "");
    const labels = (offered ?? []).filter((label) => label !== UNSURE);
    const keys = offered && keysOf(labels);
    Object.assign(this, { labels, keys, given, answer, isNumber: !offered });
    const typed = byId("typed");
    const prompt = offered ? `Find among ${labels.length.toLocaleString("en")} labels` : `A number, ${RANGES.get(row.question ?? "")}`;
    Object.assign(typed, { placeholder: prompt, ariaLabel: prompt, value: offered || given === UNSURE ? "" : given });
    byId("typing").hidden = Boolean(keys);
    byId("choices").classList.toggle("many", Boolean(offered && !keys));
    this.list();
    // On a phone, the keyboard would cover the labels.
    if (!keys && (!offered || matchMedia("(hover: hover)").matches)) typed.focus();
    else document.activeElement.blur();
  },

  matching() {
    const text = byId("typed").value.trim().toLowerCase();
    return this.keys ? this.labels : this.labels.filter((label) => label.toLowerCase().includes(text));
  },

  button(label, key) {
    const hint = key && key !== label ? [" ", html("kbd", {}, key.toUpperCase())] : [];
    const button = html("button", { value: label, "aria-pressed": label === this.given, class: label === UNSURE ? "unsure" : "" }, label, ...hint);
    button.addEventListener("click", () => this.answer(label));
    return button;
  },

  list() {
    const found = this.matching();
    // Among many, the answer that was given must not be out of sight.
    const first = this.keys ? [] : found.filter((label) => label === this.given);
    const buttons = [...new Set([...first, ...found])].slice(0, MOST_BUTTONS).map((label, n) => this.button(label, this.keys?.[n]));
    buttons[this.keys ? "push" : "unshift"](this.button(UNSURE, "?"));
    if (found.length > MOST_BUTTONS) buttons.push(html("span", { class: "note" }, "Type to find the others."));
    byId("choices").replaceChildren(...buttons);
    byId("refusal").textContent = "";
  },

  labelOf(key) {
    return this.keys ? this.labels[this.keys.indexOf(key.toLowerCase())] : undefined;
  },

  submit() {
    const text = byId("typed").value.trim();
    let label;
    if (this.isNumber) {
      // 1,000 may be one or a thousand.
      const number = /^[+-]?[1-9]\d{0,2},\d{3}$/.test(text) ? "" : text.replace(",", ".");
      label = PLAIN_NUMBER.test(number) && Number.isFinite(Number(number)) ? String(Number(number)) : undefined;
    } else {
      const found = this.matching();
      label = found.length === 1 ? found[0] : (found.find((own) => own === text) ?? found.find((own) => own.toLowerCase() === text.toLowerCase()));
    }
    if (label !== undefined) this.answer(label);
    else byId("refusal").textContent = this.isNumber ? "Type a number, such as 3.5." : "Type until one label is left, or pick one.";
  },
};
