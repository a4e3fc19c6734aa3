// The records of the report, in tabs.

const failing = family => report.findings.filter(record => record.family === family && !record.excuse);
const excused = (...excuses) => report.findings.filter(record => excuses.includes(record.excuse));

/** Those that have records, with the most pressing first. One with a caption does not fail the run. */
const tabs = (() => {
  const changes = [
    { name: 'growth', label: 'Growth', tone: 'warning', records: report.change?.sites },
    { name: 'new-leaks', label: 'New leaks', tone: 'bad', records: report.change?.leaks },
    { name: 'new-resources', label: 'New resources', tone: 'bad', records: report.change?.resources },
  ];
  const faults = [
    { name: 'heap-errors', label: 'Heap errors', tone: 'bad', records: failing('heap error') },
    { name: 'bad-frees', label: 'Bad frees', tone: 'bad', records: failing('bad free') },
    { name: 'leaks', label: 'Leaks', tone: 'bad', records: failing('leak') },
    { name: 'resources', label: 'Resources', tone: 'bad', records: failing('resource record') },
    { name: 'kept', label: 'Still reachable', tone: 'bad', records: failing('reachable record') },
  ];
  const others = [
    { name: 'known', label: 'Known', tone: 'excused', records: excused('baseline'),
      caption: 'These are in the baseline, so they do not fail the run.' },
    { name: 'suppressed', label: 'Suppressed', tone: 'excused', records: excused('suppression', 'program'),
      caption: 'A suppression or the program itself excuses these, so they do not fail the run.' },
    { name: 'helpers', label: 'System helpers', tone: 'excused', records: excused('system-helper'),
      caption: 'These lie wholly in the system\'s own programs, and count only with --strict.' },
    { name: 'reachable', label: 'Reachable', tone: 'plain', records: report.reachable,
      caption: 'These blocks were not freed, but pointers still lead to them, so they are not leaks.' },
  ];
  return [...(report.isDiff ? [changes, faults] : [faults, changes]), others].flat().filter(tab => tab.records?.length > 0);
})();

/** The first record whose id starts so, and its tab. The tab `preferred` is tried first. */
function findRecord(id, preferred) {
  for (const tab of preferred ? [preferred, ...tabs] : tabs) {
    const record = tab.records.find(candidate => candidate.id.startsWith(id));
    if (record) return { tab, record };
  }
  return undefined;
}

/** None, if the report has only reachable blocks and nobody has asked for them. */
function chosenTab() {
  const search = Search.current;
  const asked = tabs.find(tab => tab.name === view.state.tab);
  const usual = asked ?? tabs.find(tab => tab.name !== 'reachable' || report.showsReachable);
  return search.text ? [usual, ...tabs].find(tab => tab && search.among(tab.records).length > 0) ?? usual : usual;
}

function showFindings() {
  const search = Search.current;
  const id = view.state.id || search.id;
  const wanted = id && findRecord(id, chosenTab());
  const tab = wanted?.tab ?? chosenTab();
  const isKnownId = !view.state.id || wanted || report.crashes.some(crash => crash.id === id);
  refill(byId('unknown-id'), !isKnownId && `No finding in this report has the id ${id}.`).hidden = isKnownId;
  if (!isKnownId) reveal(byId('unknown-id'));
  byId('findings-section').hidden = !tab;
  if (!tab) return;

  const offered = tabs.filter(other => other === tab || search.among(other.records).length > 0);
  choice(byId('tab'), offered.map(({ name, label, records }) => [name, `${label} ${grouped(search.among(records).length)}`]),
         tab.name, name => view.go({ tab: name, id: '' }));
  refill(byId('tab-caption'), tab.caption);

  const matches = search.among(tab.records);
  const records = wanted && !matches.includes(wanted.record) ? [wanted.record, ...matches] : matches;
  const opened = wanted?.record ?? (search.text || !tab.caption || view.state.tab ? records[0] : null);
  refill(byId('findings'),
         pagedRows(records, record => recordRow(record, tab.tone, record === opened), 20, records.indexOf(opened)),
         records.length === 0 && element('p.empty.about-search', 'No finding matches the search.'));
}

/** Once all else has its size. */
function revealWantedRecord() {
  const id = view.state.id || Search.current.id;
  const row = id && document.querySelector(`.finding[open][data-id^="${id}"]`);
  if (!row) return;
  reveal(row);
  if (document.activeElement !== byId('search')) focusOn(row);
}
