// Escapes mode, for characters that no keyboard types.

const SHORT = { "\\": "\\", n: "\n", r: "\r", t: "\t", 0: "\0" };
const ESCAPE = /\\(?:([\\nrt0])|x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|u\{([0-9a-fA-F]{1,6})\}|U([0-9a-fA-F]{8}))/g;
const HIDDEN = /(?![ \r\n])[\\\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;

export function unescape(text) {
  return text.replace(ESCAPE, (whole, short, ...digits) => {
    if (short) return SHORT[short];
    const code = parseInt(digits.find(Boolean), 16);
    return code <= 0x10ffff ? String.fromCodePoint(code) : whole;
  });
}

// Line ends stay line ends.
export function escape(text) {
  return text.replace(HIDDEN, (char) => {
    const code = char.codePointAt(0).toString(16);
    return { "\\": "\\\\", "\t": "\\t" }[char] ?? (code.length > 4 ? `\\u{${code}}` : `\\u${code.padStart(4, "0")}`);
  });
}
