// Texts and their edits. Offsets in the page count UTF-16 units, as its strings do. The server counts code points.

const WORD = /(\p{L}[\p{L}\p{M}]*(?:['’-]\p{L}[\p{L}\p{M}]*)*)/gu;
const NEIGHBOURS = 6; // words on each side, by which a locked word is recognised in an edited text

/** A function that converts one of the server's spans of `text` to the page's offsets. */
export function fromServer(text) {
  const units = [0];
  for (const point of text) units.push(units.at(-1) + point.length);
  return (span) => ({ ...span, start: units[span.start], end: units[span.end] });
}

export function toServer(text, span) {
  const points = (offset) => Array.from(text.slice(0, offset)).length;
  return { ...span, start: points(span.start), end: points(span.end) };
}

export function shifted(span, offset) {
  return { ...span, start: span.start + offset, end: span.end + offset };
}

export function overlap(one, other) {
  return one.start < other.end && other.start < one.end;
}

export function within(inner, outer) {
  return outer.start <= inner.start && inner.end <= outer.end;
}

/** The untouched stretches `{ start, text }` and the edits `{ edit }`, in reading order. */
export function interleave(text, edits) {
  const stretch = (start, end) => ({ start, text: text.slice(start, end) });
  const parts = edits.flatMap((edit, index) => [stretch(edits[index - 1]?.end ?? 0, edit.start), { edit }]);
  return [...parts, stretch(edits.at(-1)?.end ?? 0)];
}

export function applyEdits(text, edits) {
  return interleave(text, edits)
    .map((part) => (part.edit ? part.edit.new : part.text))
    .join("");
}

export function wordsOf(text) {
  return Array.from(text.matchAll(WORD), ({ 0: word, index }) => ({ word, start: index, end: index + word.length }));
}

/** Whether the edit changes this word of `text`, or joins letters to it. */
export function alters(text, edit, word) {
  if (edit.start === word.end) return /^\p{L}/u.test(edit.new + text.slice(edit.end, edit.end + 2));
  if (edit.end === word.start) return /\p{L}$/u.test(text.slice(Math.max(edit.start - 2, 0), edit.start) + edit.new);
  return overlap(edit, word);
}

/** Where words of `before` lie in `after`. A word is found only where at least half of its neighbours are still near. */
export function carriedOver(spans, before, after) {
  if (before === after) return spans;
  const [old, now] = [wordsOf(before), wordsOf(after)];
  const offsets = Array.from({ length: 2 * NEIGHBOURS + 1 }, (_, index) => index - NEIGHBOURS).filter(Boolean);
  const around = (words, index) => offsets.map((offset) => words[index + offset]?.word);
  return spans.flatMap((span) => {
    const from = old.findIndex(({ start }) => start === span.start);
    const neighbours = around(old, from);
    let [best, most] = [null, -Infinity];
    for (const [to, { word, start, end }] of now.entries()) {
      if (word !== old[from].word) continue;
      const near = around(now, to);
      const staying = neighbours.filter((neighbour) => neighbour && near.includes(neighbour)).length;
      const inPlace = neighbours.filter((neighbour, index) => neighbour === near[index]).length;
      const score = staying + inPlace - Math.abs(to - from) / now.length;
      if (2 * staying >= neighbours.filter(Boolean).length && score > most) [best, most] = [{ ...span, start, end }, score];
    }
    return best ?? [];
  });
}

/** `text` in pieces, each marked `fresh` unless it belongs to the longest run of pieces shared with `source`. */
export function compared(source, text) {
  const [old, now] = [source.split(WORD), text.split(WORD)];
  const shared = Array.from({ length: old.length + 1 }, () => Array(now.length + 1).fill(0));
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = now.length - 1; j >= 0; j--) {
      shared[i][j] = old[i] === now[j] ? shared[i + 1][j + 1] + 1 : Math.max(shared[i + 1][j], shared[i][j + 1]);
    }
  }
  let i = 0;
  return now.map((piece, j) => {
    while (i < old.length && old[i] !== piece && shared[i + 1][j] >= shared[i][j + 1]) i++;
    const fresh = old[i] !== piece;
    if (!fresh) i++;
    return { piece, fresh };
  });
}
