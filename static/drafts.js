// The text and settings outlive a reload, Back and a visit to another page. They stay in this tab.

const SAVE_AFTER_MS = 800;

function key() {
  let hash = 0;
  for (const char of location.search + location.hash.slice(0, 4000)) hash = (hash * 31 + char.charCodeAt(0)) | 0;
  return `draft ${location.pathname} ${hash}`;
}

export function storedDraft(name = key()) {
  try {
    return JSON.parse(sessionStorage.getItem(name));
  } catch {
    return null; // storage is turned off
  }
}

// A link that is followed afresh shows what it says, not what was typed over it last time.
export function lastDraft(isLink) {
  const fresh = performance.getEntriesByType("navigation")[0]?.type === "navigate";
  return isLink && fresh ? null : (storedDraft() ?? history.state?.draft);
}

export function keepDrafts(board) {
  let timer = null;
  let name = key();

  function save() {
    if (timer === null) return;
    clearTimeout(timer);
    timer = null;
    const draft = { text: board.source.get(), settings: String(board.settings) };
    try {
      sessionStorage.removeItem(name);
      sessionStorage.setItem(name, JSON.stringify(draft));
    } catch {
      history.replaceState({ draft }, ""); // it holds far more than storage does, but only for this entry
    }
  }

  function changed() {
    clearTimeout(timer);
    timer = setTimeout(save, SAVE_AFTER_MS);
    name = key();
  }

  board.addEventListener("change", changed);
  board.addEventListener("drawn", ({ detail }) => detail.tokenizers && changed());
  for (const type of ["beforeunload", "pagehide"]) addEventListener(type, save);
}
