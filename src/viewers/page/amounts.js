// Numbers in words. An amount is `{bytes, blocks, isChange, isEstimate}`, and every one that the page shows is worded here.

const grouped = number => number.toLocaleString('en');
const counted = (count, noun) => `${grouped(count)} ${noun}${Math.abs(count) === 1 ? '' : noun.endsWith('s') ? 'es' : 's'}`;
const percent = (part, whole) => `${whole ? (100 * part / whole).toFixed(part * 1000 < whole ? 2 : 1) : 0}%`;

/** As the text rounds. */
function rounded(bytes) {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  let unit = 0;
  for (; Math.abs(bytes) >= 1000 && unit + 1 < units.length; unit++) bytes /= 1024;
  return `${bytes.toFixed(unit > 0 && Math.abs(bytes) < 100 ? 1 : 0)} ${units[unit]}`;
}

/** What stands before one of an amount's two numbers. */
const prefixOf = (amount, unit) => (amount.isEstimate ? '≈' : '') + (amount.isChange && amount[unit] > 0 ? '+' : '');

const sizeOf = amount => prefixOf(amount, 'bytes') + rounded(amount.bytes);
const blocksOf = (amount, noun = 'block') => prefixOf(amount, 'blocks') + counted(amount.blocks, noun);
const figureOf = (amount, unit) => (unit === 'bytes' ? sizeOf(amount) : blocksOf(amount));

const sizeCell = amount =>
  element('span.size', { title: `${prefixOf(amount, 'bytes')}${grouped(amount.bytes)} B` }, sizeOf(amount));

/** The sum of the amounts of records or samples. */
function totalOf(items) {
  const total = { bytes: 0, blocks: 0, isChange: false, isEstimate: false };
  for (const { amount } of items) {
    total.bytes += amount.bytes;
    total.blocks += amount.blocks;
    total.isChange ||= amount.isChange;
    total.isEstimate ||= amount.isEstimate;
  }
  return total;
}

function duration(seconds) {
  if (seconds < 1) return `${+(seconds * 1000).toPrecision(3)} ms`;
  if (seconds < 120) return `${+seconds.toFixed(1)} s`;
  return seconds < 7200 ? `${+(seconds / 60).toFixed(1)} min` : `${+(seconds / 3600).toFixed(1)} h`;
}
