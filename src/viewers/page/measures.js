// What the flame graph can show. A measure's samples are each `{number, stack, amount, holder, chain}`.

const numbered = samples => samples.map((sample, number) => ({ holder: null, chain: [], ...sample, number }));

const heapSamples = remembered(measure => numbered(report.samples.filter(([of]) => of === measure)
  .map(([, stack, amount, holder, chain]) => ({ stack, amount, holder, chain }))));

/** A profile's sites, with one of the amounts that each has. */
const profileSamples = remembered(profile => remembered(part =>
  numbered(profile[part].map(([stack, amount]) => ({ stack, amount })))));

/** Those with samples. Peaks of several processes were not at one time, so a profile is that of the chosen process. */
function offeredMeasures() {
  const process = chosenProcess();
  const ofHeap = (name, label, what, tone) =>
    ({ name, label, what, tone, unit: 'bytes', hasHolders: true, samples: () => heapSamples(name) });
  const ofProfile = (name, label, what, part, unit) =>
    ({ name, label, what: processes.length > 1 ? `${what} in pid ${process?.pid}` : what, tone: 'profiled', unit,
       samples: () => (process?.profile ? profileSamples(process.profile)(part) : []) });
  const isAnyExcused = report.findings.some(record => record.family === 'leak' && record.excuse);
  const leaked = ofHeap('leaked', 'Leaked', isAnyExcused ? 'leaks that count' : 'leaks', 'bad');
  const growth = ofHeap('growth', 'Growth', 'growth and new leaks', 'warning');
  const when = report.isDiff ? ' between the snapshots' : '';
  return [
    ...(report.isDiff ? [growth, leaked] : [leaked, growth]),
    ofProfile('peak', 'Peak', 'blocks at the peak', 'atPeak', 'bytes'),
    ofProfile('allocations', 'Allocations', `allocations${when}`, 'allocated', 'blocks'),
    ofProfile('allocated', 'Allocated bytes', `bytes allocated${when}`, 'allocated', 'bytes'),
    ofProfile('temporary', 'Temporary', 'temporary blocks', 'temporary', 'blocks'),
    ofHeap('reachable', 'Reachable', 'reachable blocks', 'plain'),
  ].filter(measure => measure.samples().length > 0);
}

/** None, if there are only reachable blocks and nobody has asked for them. */
function chosenMeasure(offered) {
  return offered.find(measure => measure.name === view.state.measure) ??
         offered.find(measure => measure.name !== 'reachable' || report.showsReachable);
}
