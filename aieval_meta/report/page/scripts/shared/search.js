// Search that ignores letter case and accents.

// These letters have no accent that Unicode could take off.
const PLAIN_LETTERS = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ", "’": "'" };

export function fold(text) {
  if (!/[^\0-\x7f]/.test(text)) return text.toLowerCase();
  const bare = text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]/g, "");
  return bare.replace(/[ßæœøłđıς’]/g, (letter) => PLAIN_LETTERS[letter]);
}

export const searchWords = (typed) => fold(typed).split(/\s+/).filter(Boolean);
export const hasWords = (foldedText, words) => words.every((word) => foldedText.includes(word));
