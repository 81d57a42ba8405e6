// Texts and their edits. The server counts code points, where a JavaScript string counts UTF-16 units.

const WORD = /(\p{L}[\p{L}\p{M}]*(?:['’-]\p{L}[\p{L}\p{M}]*)*)/u;
const CONTEXT = 80; // characters

export function length(text) {
  return Array.from(text).length;
}

/** The untouched stretches `{ start, text }` and the edits `{ edit }`, in reading order. */
export function interleave(text, edits) {
  const points = Array.from(text);
  const stretch = (start, end) => ({ start, text: points.slice(start, end).join("") });
  const parts = edits.flatMap((edit, index) => [stretch(edits[index - 1]?.end ?? 0, edit.start), { edit }]);
  return [...parts, stretch(edits.at(-1)?.end ?? 0)];
}

export function applyEdits(text, edits) {
  return interleave(text, edits)
    .map((part) => (part.edit ? part.edit.new : part.text))
    .join("");
}

/** `text`, which begins at `start`, as words `{ text, start, end }` and the strings between them. */
export function words(text, start) {
  return text.split(WORD).map((piece, index) => {
    const span = { start, end: (start += length(piece)) };
    return index % 2 ? { text: piece, ...span } : piece;
  });
}

/** Where spans of `before` lie in `after`: at the like text whose surroundings match best. One that is gone is dropped. */
export function carriedOver(spans, before, after) {
  if (before === after) return spans;
  const [old, now] = [Array.from(before), Array.from(after)];
  const shared = (from, to, step) => {
    let count = 0;
    while (count < CONTEXT && old[from + count * step] === now[to + count * step]) count++;
    return count;
  };
  return spans.flatMap((span) => {
    const [size, own] = [span.end - span.start, old.slice(span.start, span.end)];
    let [best, most] = [null, 0];
    for (let at = 0; at + size <= now.length; at++) {
      if (!own.every((point, index) => now[at + index] === point)) continue;
      const score = shared(span.start - 1, at - 1, -1) + shared(span.end, at + size, 1) - Math.abs(at - span.start) / 1e6;
      if (score > most) [best, most] = [at, score];
    }
    return best === null ? [] : [{ ...span, start: best, end: best + size }];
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
