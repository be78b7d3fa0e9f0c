// Small things that outlive a page, in this tab's session storage. It may be turned off or full.

export function stored(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key));
  } catch {
    return null;
  }
}

// Says whether it could.
export function store(key, value) {
  try {
    sessionStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

const valueName = (field) => (field.type === "checkbox" ? "checked" : "value");
export const valuesOf = (fields) => fields.map((field) => field[valueName(field)]);

export function fill(fields, values) {
  fields.forEach((field, i) => (field[valueName(field)] = values?.[i] ?? field[valueName(field)]));
}

export function keepValue(field) {
  field.value = stored(`#${field.id}`) ?? field.value;
  field.addEventListener("input", () => store(`#${field.id}`, field.value));
}
