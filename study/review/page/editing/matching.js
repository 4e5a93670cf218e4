// Finds the codebook's words that a person may be typing.

/** One slip is forgiven for each this many letters typed. */
const LETTERS_FOR_A_SLIP = 3;

/** A word without its case, its accents and how it is parted. */
export const plain = (word) =>
  word
    .normalize("NFD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replace(/[\s_]+/g, " ")
    .trim();

/** The words that fit some text, best first: itself, words that begin with it, words that hold it, then near misses. */
export function matches(text, words) {
  const typed = plain(text);
  return words
    .map((word) => ({ word, cost: word === text ? -1 : cost(typed, plain(word)) }))
    .filter((match) => match.cost < Infinity)
    .sort((one, other) => one.cost - other.cost || one.word.length - other.word.length)
    .map((match) => match.word);
}

function cost(typed, word) {
  if (word === typed) return 0;
  if (word.startsWith(typed)) return 1;
  if (word.includes(` ${typed}`)) return 2;
  if (word.includes(typed)) return 3;
  const slips = slipsToStartOf(typed, word);
  return slips <= Math.min(2, typed.length / LETTERS_FOR_A_SLIP) ? 3 + slips : Infinity;
}

/** The fewest letters to add, drop, change or swap for the text to begin a word (optimal string alignment). */
function slipsToStartOf(typed, word) {
  const rows = [Array.from({ length: word.length + 1 }, (_, column) => column)];
  for (let row = 1; row <= typed.length; row++) {
    rows[row] = [row];
    for (let column = 1; column <= word.length; column++) {
      const changed = rows[row - 1][column - 1] + Number(typed[row - 1] !== word[column - 1]);
      const isSwapped =
        row > 1 && column > 1 && typed[row - 1] === word[column - 2] && typed[row - 2] === word[column - 1];
      const swapped = isSwapped ? rows[row - 2][column - 2] + 1 : Infinity;
      rows[row][column] = Math.min(changed, swapped, rows[row - 1][column] + 1, rows[row][column - 1] + 1);
    }
  }
  return Math.min(...rows.at(-1));
}
