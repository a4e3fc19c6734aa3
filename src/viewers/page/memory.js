// Where one process's memory went: its heap over time, if it was profiled, and the parts of what was resident.

/** Those with the greatest heaps first, as in the text, or else those with the most that was resident. */
const measuredProcesses = processes.filter(process => process.memory || process.profile)
  .sort((one, other) => (other.profile?.peak.bytes ?? 0) - (one.profile?.peak.bytes ?? 0) ||
                        (other.memory?.resident ?? 0) - (one.memory?.resident ?? 0));

const chosenProcess = () => measuredProcesses.find(({ pid }) => `${pid}` === view.state.process) ?? measuredProcesses[0];

const memoryParts = {
  live: { hue: 208, meaning: 'Live blocks, as they were asked for' },
  idle: { hue: 32, meaning: 'The rest of the allocator\'s pages: freed memory, rounding, headers and the quarantine' },
  mapped: { hue: 158, meaning: 'What the program mapped itself' },
  stacks: { hue: 56, meaning: 'Threads\' stacks' },
  files: { hue: 270, meaning: 'The code and data of the program and its libraries, and other files' },
  backtrack: { hue: 320, meaning: 'backtrack\'s own tables' },
  other: { meaning: 'All else' },
};

function residentBar({ resident, parts, heading, advice }) {
  const present = parts.filter(part => part.bytes > 0).map(part => ({ ...part, ...memoryParts[part.name] }));
  const segment = part => {
    const title = `${part.name}: ${sizeOf(part)}, ${percent(part.bytes, resident)}`;
    const node = element('span', { ...bandLook(part), title });
    node.style.width = `${100 * part.bytes / resident}%`;
    return node;
  };
  return [element('h3', 'Resident memory'), element('p.faint', heading),
          element('div.bar', { role: 'img', 'aria-label': 'The parts of resident memory' }, present.map(segment)),
          element('div.parts', present.map(part => legendRow(part, element('span', { title: part.meaning }, part.name), part))),
          advice && element('p', advice)];
}

/** Each size is the greatest of its interval. */
function plotHeap(plot, { sizes, seconds, peak }) {
  const points = sizes.map((_, i) => ({ position: (i + 0.5) / sizes.length, label: duration((i + 1) * seconds) }));
  const point = sizes.indexOf(Math.max(...sizes));
  plot.show({ points, bands: [{ sizes, hue: 158 }], halfStep: 0.5 / sizes.length,
              peak: { point, bytes: peak.bytes, label: `Peak: ${sizeOf(peak)}` } }, point);
}

function showHeapReading(point) {
  const { sizes, seconds, peak } = chosenProcess().profile;
  refill(byId('heap-reading'), `Up to ${sizeOf({ bytes: sizes[point] })} in the ${duration(seconds)} before ` +
         `${duration((point + 1) * seconds)}. The peak was ${sizeOf(peak)} in ${blocksOf(peak)}.`);
}

function setUpMemory() {
  byId('memory-section').hidden = false;
  const select = byId('process');
  for (const process of measuredProcesses) select.append(element('option', { value: process.pid }, nameOf(process)));
  select.hidden = processes.length === 1;
  select.onchange = () => view.go({ process: select.value, zoom: '' });
  const plot = new Plot(byId('heap'), showHeapReading);
  view.watch(['process'], () => {
    const { pid, memory, profile } = chosenProcess();
    select.value = pid;
    refill(byId('resident'), memory && residentBar(memory));
    byId('profile').hidden = !profile?.sizes.length;
    if (!byId('profile').hidden) plotHeap(plot, profile);
  });
}
