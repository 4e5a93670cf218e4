// Times, in seconds, and how they are written. An interval is anything with a `start_s` and an `end_s`.

/** A playhead this far before a segment's end is still in that segment. */
export const JUST_INSIDE_S = 0.002;

export const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
export const toMillisecond = (time) => Math.round(1000 * time) / 1000;
export const lengthOf = (interval) => interval.end_s - interval.start_s;
export const middleOf = (interval) => (interval.start_s + interval.end_s) / 2;
export const between = (one, other) => ({ start_s: Math.min(one, other), end_s: Math.max(one, other) });
export const sameTimes = (one, other) => one.start_s === other.start_s && one.end_s === other.end_s;

/** Intervals that only touch do not overlap, but two of one still image do. */
export const overlaps = (one, other) =>
  (one.start_s < other.end_s && other.start_s < one.end_s) || sameTimes(one, other);

/** An interval holds its start and not its end, unless it has no length. */
export const holds = (interval, time) =>
  time === interval.start_s || (interval.start_s < time && time < interval.end_s);

/** Writes a time as 1:02.50, or as 1:01:02.50 from an hour on. */
export function formatTime(time, decimals = 2) {
  const rounded = Number(time.toFixed(decimals));
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const seconds = (rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${seconds}` : `${minutes}:${seconds}`;
}

/** Reads what `formatTime` writes, or plain seconds, with a decimal point or comma. Throws for anything else. */
export function parseTime(text) {
  const written = text.trim().replace(",", ".");
  if (!/^(\d+:){0,2}(\d+\.?\d*|\.\d+)$/.test(written))
    throw new Error(`“${text}” is not a time. Write 62.5 or 1:02.5.`);
  return toMillisecond(written.split(":").reduce((total, part) => 60 * total + Number(part), 0));
}
