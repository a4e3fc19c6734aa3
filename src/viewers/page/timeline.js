// Several snapshots of one process: the sites that grew most, on top of the rest of the heap.

/** The bands of each scope, from the bottom up. Each scope's add up to what its `whole` says. */
function timelineScopes({ moments, sites, leaks }) {
  const hues = [32, 208, 158, 270, 56];
  const sizesOf = records => moments.map((_, i) => sumOf(records, record => record.sizes[i]));
  const siteBands = records => records.slice(0, hues.length).map((site, i) =>
    ({ sizes: site.sizes, hue: hues[i], label: () => siteCell(site.site) }));
  const band = (label, sizes, hue) => (sizes.some(Boolean) ? [{ sizes, hue, label: () => element('span', label) }] : []);

  const inHeap = siteBands(sites.filter(site => site.noun !== 'mapping'));
  const others = moments.map((moment, i) => moment.reachable - sumOf(inHeap, site => site.sizes[i]));
  return [
    { name: 'heap', label: 'Whole heap', whole: 'in the heap',
      bands: [...band('All other sites', others), ...inHeap, ...band('Leaked', moments.map(moment => moment.leaked), 354)] },
    { name: 'grown', label: 'Only what grew', whole: 'at the sites that grew',
      bands: [...band('Other sites that grew', sizesOf(sites.slice(hues.length))), ...siteBands(sites),
              ...band('Leaks that grew', sizesOf(leaks), 354)] },
  ].filter(scope => scope.name === 'heap' || scope.bands.length > 0);
}

/** Snapshots that are not in order of time, as of two runs, stand at equal steps. */
function timelinePoints(moments) {
  const times = moments.map(moment => moment.time - moments[0].time);
  const inOrder = times.at(-1) > 0 && times.every((time, i) => i === 0 || time >= times[i - 1]);
  return times.map((time, i) => (inOrder ? { position: time / times.at(-1), label: duration(time / 1000) }
                                         : { position: i / (times.length - 1), label: `#${i + 1}` }));
}

function showLegend({ bands, whole }, moments, chosen) {
  const clock = new Date(moments[chosen].time).toLocaleTimeString('en-GB');
  const bytes = sumOf(bands, band => band.sizes[chosen]);
  refill(byId('legend'),
    element('p', `Snapshot ${chosen + 1} of ${moments.length}, at ${clock}: ${sizeOf({ bytes })} ${whole}`),
    [...bands].reverse().map(band => legendRow(band, band.label(), { bytes: band.sizes[chosen] })));
}

function setUpTimeline(change) {
  byId('timeline-section').hidden = false;
  const scopes = timelineScopes(change);
  const points = timelinePoints(change.moments);
  const chosenScope = () => scopes.find(scope => scope.name === view.state.scope) ?? scopes[0];
  const plot = new Plot(byId('timeline'), moment => showLegend(chosenScope(), change.moments, moment));
  view.watch(['scope'], () => {
    choice(byId('scope'), scopes.length > 1 ? scopes.map(({ name, label }) => [name, label]) : [], chosenScope().name,
           scope => view.go({ scope }));
    plot.show({ points, bands: chosenScope().bands }, plot.chosen ?? change.moments.length - 1);
  });
}
