// A card for each family of findings, and for each way of being excused.

const recordsIn = name => tabs.find(tab => tab.name === name)?.records ?? [];

/** If the tab `name` has records, the card is a link to it, and to the flame graph's `measure`. */
function totalCard({ name, label, measure }, tone, figure, detail) {
  const cells = [element('span', label), element('strong', figure), element('span', detail)];
  const changes = { tab: name, id: '', search: '', ...(measure && { measure, zoom: '' }) };
  const card = recordsIn(name).length > 0 ? viewLink(`total.${tone}`, changes, 'findings-section', cells)
                                          : element(`div.total.${tone}`, cells);
  return fill(card, { 'data-tab': name });
}

// Each of these gives a figure and a detail for some records.
const describeErrors = records => [grouped(records.length), [...new Set(records.map(record => record.title))].join(', ')];
const describeBlocks = noun => records => {
  const total = { ...totalOf(records), isEstimate: false };  // Samples only share out a sum that was counted.
  return [sizeOf(total), `${counted(records.length, noun)}, ${blocksOf(total)}`];
};
const describeResources = records => [
  grouped(totalOf(records).blocks),
  groupsOf(records, record => record.noun).map(group => blocksOf(totalOf(group), group[0].noun)).join(', ')];
const describeExcused = records => [
  grouped(records.length),
  groupsOf(records, record => record.family).map(group => counted(group.length, group[0].family)).join(', ')];

const faultCards = [
  { name: 'heap-errors', label: 'Heap errors', family: 'heap error', describe: describeErrors },
  { name: 'bad-frees', label: 'Bad frees', family: 'bad free', describe: describeErrors, showsNone: true },
  { name: 'leaks', label: 'Leaked', family: 'leak', describe: describeBlocks('leak'), showsNone: true, measure: 'leaked' },
  { name: 'resources', label: 'Resources left', family: 'resource record', describe: describeResources },
  { name: 'kept', label: 'Still reachable', family: 'reachable record', describe: describeBlocks('record') },
];

/** As in `2 known, 1 suppressed`. */
function excusedInWords(family) {
  return Object.entries({ known: 'known', suppressed: 'suppressed', helpers: 'in system helpers' })
    .map(([name, words]) => [recordsIn(name).filter(record => record.family === family).length, words])
    .filter(([count]) => count > 0).map(([count, words]) => `${grouped(count)} ${words}`).join(', ');
}

/** Neither what is excused, which has cards of its own, nor what was not checked is passed off as none. */
function faultCard(card, noneTone) {
  const [records, others] = [recordsIn(card.name), excusedInWords(card.family)];
  if (records.length > 0) {
    const [figure, detail] = card.describe(records);
    return totalCard(card, 'bad', figure, others ? `${detail}; also ${others}` : detail);
  }
  if (others || !card.showsNone) return null;
  if (noneChecked) return totalCard(card, 'warning', 'Unknown', 'nothing was checked');
  return totalCard(card, noneTone, '0', uncheckedProcesses.length > 0 ? 'in what was checked' : 'none seen');
}

function changeCards({ grown, net, sites, leaks }, noneTone) {
  return [
    totalCard({ name: 'growth', label: 'Growth', measure: 'growth' }, sites.length > 0 ? 'warning' : noneTone,
              sizeOf(grown), `${counted(sites.length, 'site')}; whole heap ${sizeOf(net)}`),
    leaks.length > 0 && totalCard({ name: 'new-leaks', label: 'New leaks' }, 'bad', ...describeBlocks('site')(leaks)),
  ];
}

/** `noneTone` is that of a count of none, which is good news only if the run went well. */
function totalCards(noneTone) {
  const { change, allReachable, isAttached } = report;
  const [label, remark] = isAttached ? ['Live', 'made since attaching'] : ['Reachable', 'not leaked'];
  return [
    change && changeCards(change, noneTone),
    faultCards.map(card => faultCard(card, noneTone)),
    tabs.filter(tab => tab.tone === 'excused').map(tab => totalCard(tab, tab.tone, ...describeExcused(tab.records))),
    allReachable.blocks > 0 && totalCard({ name: 'reachable', label, measure: 'reachable' }, 'plain',
                                         sizeOf(allReachable), `${blocksOf(allReachable)}, ${remark}`),
  ];
}
