// The report's data, as the files in ../html write it.

const report = JSON.parse(document.getElementById('data').textContent);
const { frames, processes } = report;
const commands = processes.filter(process => !process.isDescendant);
const soleCommand = commands.length === 1 ? commands[0] : null;
const uncheckedProcesses = processes.filter(process => process.unchecked);
const noneChecked = uncheckedProcesses.length === processes.length;

const stacks = report.stacks.map(([calls, folds, landmark, label, isCut, hasOnlyCaller]) => ({
  calls: calls.map(number => frames[number]),
  folds: folds.map(([kind, first, count, entry]) => ({ kind, first, count, entry })),
  landmark, label, isCut, hasOnlyCaller,
}));

/** Stands where a frame would. */
const pseudoFrame = name => ({ name, key: name, signature: name, place: '', path: '', source: '' });
const noStack = pseudoFrame('(no stack)');

/** The frame that stands for a stack. */
const landmarkOf = number => stacks[number]?.calls[stacks[number].landmark] ?? noStack;

/** The run of frames that the text would leave out, if the call at `position` is in one. */
const foldAt = (stack, position) => stack.folds.find(({ first, count }) => position >= first && position < first + count);

const nameOf = ({ pid, command }) => `pid ${pid}: ${command}`;

/** A record's paragraph of the text report. */
const textOf = record => record.text.map(number => report.lines[number]);

/** A finding's id as the text gives it. */
const shortId = record => (record.family === 'crash' ? record.id : record.id.slice(0, report.idLength));

function remembered(compute) {
  const known = new Map();
  return key => known.get(key) ?? known.set(key, compute(key)).get(key);
}

/** The lists of the items that share a key, in the order in which each was first seen. */
function groupsOf(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    (groups.get(key) ?? groups.set(key, []).get(key)).push(item);
  }
  return [...groups.values()];
}

const sumOf = (items, valueOf) => items.reduce((sum, item) => sum + valueOf(item), 0);
