// Fills a fixed list of empty, visible fields, and returns the names of those that it filled.
// Chrome copies this function's text into the page, so it can use nothing from outside itself.
export function fillForm(values, expectedUrl) {
  // A question has to be one of these from start to end: "Your manager's email" is not "Email".
  const FIELDS = [
    ["first_name", "first name", "given-name", /^(first|given) ?names?$|^(forename|vorname|prénom)$/],
    ["last_name", "last name", "family-name", /^(last|family) ?name$|^(surname|nachname)$/],
    ["name", "name", "name", /^(full ?|first and last )?name$/],
    ["email", "email", "email", /^(confirm )?e ?mail( address)?$/],
    ["phone", "phone", "tel", /^((mobile|cell) )?((tele)?phone|mobile|telefon)( number)?$/],
    ["linkedin_url", "LinkedIn", null, /^linked ?in( profile)?( url| link)?$/],
    ["location", "location", null, /^(current )?location( city)?$/],
    ["work_authorisation", "work authorisation", null, /work (authori[sz]ation|permit)|(right|authori[sz]ed) to work/],
  ];
  const DEMOGRAPHIC =
    /\b(gender|sex|sexual|race|racial|ethnic\w*|hispanic|latin[oax]|veteran|disabilit\w*|disabled|religio\w*|pronouns?|birth|age|marital|eeoc?|demographic\w*|diversity|equal (employment|opportunit\w*)|self identif\w*)\b/;
  const SOMEONE_ELSE = /\b(referees?|references?|referr\w*|emergency|recruiter|agency|employer|manager|company|school)\b/;
  // "Do you need a work permit?" turns the answer round.
  const OPPOSITE_OR_SECRET = /\b(sponsor\w*|need|require|passwo\w*|passcode|permit number)\b/;
  const TEXT_TYPES = ["text", "email", "tel", "url", "textarea"];

  const plain = (text) => (text ?? "").toLowerCase().replace(/[^\p{L}\p{N}]+/gu, " ").trim();

  function wordsOf(node) {
    if (!node || node.matches?.("select, textarea, script, style")) return "";
    return node.nodeType === Node.TEXT_NODE ? node.data : [...node.childNodes].map(wordsOf).join("");
  }

  function* controls(root) {
    for (const element of root.querySelectorAll("*")) {
      if (element.matches("input, select, textarea")) yield element;
      if (element.shadowRoot) yield* controls(element.shadowRoot);
    }
  }

  // Forms catch robots with fields that are transparent, tiny, clipped or off the screen.
  function isVisible(control) {
    if (!control.checkVisibility({ checkOpacity: true, checkVisibilityCSS: true })) return false;
    for (let part = control; part && part !== document.body; part = part.parentElement) {
      const style = getComputedStyle(part);
      const box = part.getBoundingClientRect();
      const tiny = box.width < 4 || box.height < 4;
      if (tiny && (part === control || style.overflow !== "visible")) return false;
      if (style.clip !== "auto" || part.matches('[aria-hidden="true"], [inert]')) return false;
    }
    const box = control.getBoundingClientRect();
    return box.right + scrollX > 0 && box.bottom + scrollY > 0;
  }

  // The titles of the groups and sections that the control is in.
  function surroundings(control) {
    const titles = [];
    for (let part = control.parentElement; part && !part.matches("form, body"); part = part.parentElement) {
      const title = part.querySelector(":scope > :is(legend, h2, h3, h4)");
      if (part.matches("fieldset, section, [role=group]") || title) {
        titles.push(wordsOf(title), part.getAttribute("aria-label"), part.id);
      }
    }
    return plain(titles.join(" "));
  }

  function question(control) {
    const ids = control.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
    const wordings = [
      control.type === "radio" ? wordsOf(control.closest("fieldset")?.querySelector("legend")) : "",
      ids.map((id) => wordsOf(control.getRootNode().getElementById(id))).join(" "),
      wordsOf(control.labels[0]),
      control.getAttribute("aria-label"),
      control.name.match(/([^[\].]+)\]?$/)?.[1],
      control.placeholder,
    ];
    return (wordings.map(plain).find(Boolean) ?? "").replace(/^your | (required|optional)$/g, "");
  }

  function fieldOf(control) {
    const asked = question(control);
    const own = `${asked} ${plain(control.name)} ${plain(control.id)}`;
    const around = surroundings(control);
    const hint = control.autocomplete.split(" ").at(-1);
    if (DEMOGRAPHIC.test(`${own} ${around}`) || OPPOSITE_OR_SECRET.test(`${own} ${plain(hint)}`)) return null;
    if (SOMEONE_ELSE.test(`${own} ${around}`)) return null;
    return FIELDS.find(([, , token]) => token === hint) ?? FIELDS.find((field) => field[3].test(asked));
  }

  // A choice is made only where one option is the candidate's answer word for word. Nothing is inferred.
  function put(control, value) {
    if (control.type === "select-one") {
      const option = [...control.options].find(({ text }) => plain(text) === plain(value));
      if (control.value || !option) return false;
      option.selected = true;
    } else if (control.type === "radio") {
      const answered = all.some((other) => other.name === control.name && other.checked);
      if (answered || plain(wordsOf(control.labels[0])) !== plain(value)) return false;
      control.checked = true;
      // Frameworks listen for this name. As a plain Event it activates nothing.
      control.dispatchEvent(new Event("click", { bubbles: true }));
    } else if (TEXT_TYPES.includes(control.type) && !control.value && control.role !== "combobox") {
      control.value = value;
    } else {
      return false;
    }
    for (const name of ["input", "change"]) control.dispatchEvent(new Event(name, { bubbles: true, composed: true }));
    return true;
  }

  // The tab may have moved on since Sendonce agreed to this address.
  if (location.origin !== new URL(expectedUrl).origin) return [];

  // A page may submit as soon as a field changes. That has to wait for the person, too.
  const holding = new AbortController();
  const hold = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  addEventListener("submit", hold, { capture: true, signal: holding.signal });
  navigation.addEventListener("navigate", hold, { signal: holding.signal });
  setTimeout(() => holding.abort(), 500);

  const all = [...controls(document)];
  const filled = new Set();
  for (const control of all) {
    if (control.matches(":disabled, [readonly]") || !isVisible(control)) continue;
    const [key, title] = fieldOf(control) ?? [];
    if (values[key] && put(control, values[key])) filled.add(title);
  }
  return [...filled];
}
