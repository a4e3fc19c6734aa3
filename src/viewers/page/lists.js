// The sections that are plain lists: crashes, processes, notes and rules. A search narrows each.

const processName = process => element('div.process-name', element('code', nameOf(process)));

function uncheckedHeading({ reason, excuse, cause }) {
  return `Not checked (${[reason, excuse !== reason && excuse].filter(Boolean).join(', ')}): ${cause}`;
}

/** Those that fail the run come first. */
const uncheckedGroups = groupsOf(uncheckedProcesses, process => uncheckedHeading(process.unchecked))
  .sort(([one], [other]) => Boolean(one.unchecked.excuse) - Boolean(other.unchecked.excuse));

function uncheckedRow(group) {
  const { unchecked } = group[0];
  return element(`div.unchecked.${unchecked.excuse ? 'excused' : 'warning'}`, element('strong', uncheckedHeading(unchecked)),
                 element('div.rows', pagedRows(group, processName, 10)), element('p', unchecked.remedy));
}

const endingTones = { crashed: 'bad', failed: 'warning' };

/** The command, and then those with the most to answer for. */
const processesByConcern = (() => {
  const concerns = [
    process => process === soleCommand,
    process => process.ending === 'crashed',
    process => process.unchecked && !process.unchecked.excuse,
    process => process.ending === 'failed' || process.leaked.blocks > 0,
    () => true,
  ];
  const rank = remembered(process => concerns.findIndex(applies => applies(process)));
  return [...processes].sort((one, other) => rank(one) - rank(other));
})();

function processRow(process) {
  const { state, ending, leaked, unchecked } = process;
  return element('div.process', processName(process), element('span.end',
    leaked.blocks > 0 && element('span.toned.bad', `${sizeOf(leaked)} leaked`),
    unchecked && element(`span.toned.${unchecked.excuse ? 'excused' : 'warning'}`, `not checked (${unchecked.reason})`),
    element(`span.toned.${endingTones[ending] ?? ''}`, state)));
}

const isWantedCrash = crash => crash.id === view.state.id;

const lists = [
  { id: 'crashes', label: 'Crashes', isUrgent: true, pageSize: 25, isWanted: isWantedCrash,
    matches: search => search.among(report.crashes),
    render: (crash, i) => recordRow(crash, crash.isFault ? 'bad' : 'warning', i < 3 || isWantedCrash(crash)) },
  { id: 'unchecked', label: 'Not checked', isUrgent: true, pageSize: 25, render: uncheckedRow,
    matches: search => uncheckedGroups
      .map(group => (search.finds(group[0].unchecked.remedy) ? group : group.filter(search.findsProcess)))
      .filter(group => group.length > 0) },
  { id: 'notes', label: 'Notes', pageSize: 5, render: note => element('p.notice.warning', note),
    matches: search => report.notes.filter(note => search.finds(note)) },
  { id: 'rules', label: 'Rules', pageSize: 25, render: line => element(line.startsWith(' ') ? 'code' : 'h3', line.trim()),
    matches: search => report.rules.filter(line => search.finds(line)) },
  { id: 'processes', label: 'Processes', pageSize: 10, render: processRow,
    matches: search => processesByConcern.filter(search.findsProcess) },
];

function showList({ id, pageSize, matches, render, isWanted = () => false }) {
  const items = matches(Search.current);
  byId(`${id}-section`).hidden = items.length === 0;
  refill(byId(id), pagedRows(items, render, pageSize, items.findIndex(isWanted)));
}
