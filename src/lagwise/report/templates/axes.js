"use strict";
// Ticks and their labels. Times are milliseconds on the file's own clock, so they are read as UTC.

const SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR, MONTH = 30.44 * DAY;
const TIME_STEPS = [
  ...[1, 10, 100, 500], ...[1, 5, 15, 30].map((n) => n * SECOND), ...[1, 5, 15, 30].map((n) => n * MINUTE),
  ...[1, 3, 6, 12].map((n) => n * HOUR), ...[1, 2, 4, 7, 14].map((n) => n * DAY),
];
const MONTH_STEPS = [1, 2, 3, 6, ...[1, 2, 5, 10, 20, 50, 100, 500].map((years) => 12 * years)];

const iso = (time) => new Date(time).toISOString().replace("T", " ").slice(0, -1);
const timeText = (time) => iso(time).replace(/( 00:00:00|:00)?\.000$/, "");

function multiples(step, low, high) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, n) => (first + n) * step);
}

/** With just the decimals that tell it from a neighbour `step` away. */
function numberText(value, step) {
  const power = Math.floor(Math.log10(step) + 1e-9);
  if (value && (power < -7 || power > 9)) {
    const digits = Math.floor(Math.log10(Math.abs(value))) - power;
    return value.toExponential(Math.min(Math.max(digits, 0), 15));
  }
  const decimals = value ? Math.max(0, -power) : 0;
  const style = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return (value || 0).toLocaleString("en", style).replace("-", "−");
}

function numberTicks(low, high, most, least = 0) {
  const rough = (high - low) / most, power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(least, [1, 2, 5, 10].find((n) => n * power >= rough) * power);
  return multiples(step, low, high).map((value) => [value, numberText(value, step)]);
}

function timeTicks(low, high, most) {
  const rough = (high - low) / most, step = TIME_STEPS.find((each) => each >= rough);
  if (step) {
    const end = step < SECOND ? 23 : step < MINUTE ? 19 : 16;
    const text = (time) => (time % DAY ? iso(time).slice(11, end) : iso(time).slice(0, 10));
    return multiples(step, low, high).map((time) => [time, text(time)]);
  }
  const months = MONTH_STEPS.find((each) => each * MONTH >= rough) ?? MONTH_STEPS.at(-1);
  const month = (time) => (new Date(time).getUTCFullYear() - 1970) * 12 + new Date(time).getUTCMonth();
  return multiples(months, month(low - 1) + 1, month(high))
    .map((count) => Date.UTC(1970, count))
    .map((time) => [time, iso(time).slice(0, months < 12 ? 7 : 4)]);
}

/** Pairs of a value and its label, for each kind of x axis. */
const TICKS = {
  time: timeTicks,
  linear: numberTicks,
  whole: (low, high, most) => numberTicks(low, high, most, 1),
  log: (low, high, most) =>
    numberTicks(Math.log2(low), Math.log2(high), 2 * most, 1).map(([n]) => [2 ** n, `${2 ** n}`]),
};

/** The least and greatest value, with a margin. Never an empty range. */
function extent(values, margin) {
  const known = values.filter((value) => value !== null);
  const low = known.reduce((a, b) => Math.min(a, b), known[0] ?? 0);
  const high = known.reduce((a, b) => Math.max(a, b), known[0] ?? 0);
  const flat = high - low <= 1e-13 * Math.abs(high);
  const pad = flat ? Math.abs(high) / 1000 || 1 : (high - low) * margin;
  return [low - pad, high + pad];
}
