// The top of the page: the verdict, the text's own summary, and the totals. No search narrows it.

const commands = processes.filter(process => !process.isDescendant);
const noneChecked = processes.every(process => process.unchecked);

/** Each thing that went wrong, as words and a tone, worst first. A crash or a failure has no part in the verdict. */
function troubles() {
  const { change, crashes, hasFindings, isDiff, isIncomplete } = report;
  const hasCrashed = crashes.some(crash => crash.isFault) || processes.some(process => process.ending === 'crashed');
  const failures = processes.filter(process => process.ending === 'failed');
  return [
    hasCrashed && ['Crashed', 'bad'],
    hasFindings && ['Findings', 'bad'],
    isIncomplete && [noneChecked ? 'Not checked' : 'Not fully checked', 'warning'],
    failures.length > 0 &&
      [commands.length > 1 ? `${counted(failures.length, 'command')} failed` : `The program ${failures[0].state}`, 'warning'],
    isDiff && change.sites.length > 0 && ['Grew', 'warning'],
  ].filter(Boolean);
}

function showVerdict(wrong) {
  const hasExcuses = report.findings.length > 0 || processes.some(process => process.unchecked);
  const allIsWell = report.isDiff ? 'Nothing grew' : hasExcuses ? 'Passed, with some excused' : 'Clean';
  const badges = [...(wrong.length > 0 ? wrong : [[allIsWell, 'good']]),
                  ...(report.isDiff ? [[`Diff of ${report.change.moments.length} snapshots`, 'plain']] : [])];
  refill(byId('verdict'), badges.map(([words, tone]) => element(`span.badge.${tone}`, words)));
  byId('summary-section').className = badges[0][1];
  document.title = `${badges[0][0]}: ${processes[0].command} - backtrack`;
}

/** It is a link, if its tab has records. */
function totalCard(name, label, figure, detail, tone, changes = {}) {
  const cells = [element('span', label), element('strong', figure), element('span', detail)];
  const card = tabs.some(tab => tab.name === name)
    ? viewLink(`total.${tone}`, { tab: name, id: '', search: '', ...changes }, 'findings-section', cells)
    : element(`div.total.${tone}`, cells);
  return fill(card, { 'data-tab': name });
}

const countsByFamily = records =>
  groupsOf(records, record => record.family).map(group => counted(group.length, group[0].family)).join(', ');

/** `noneTone` is that of a count of none, which is good news only if the run went well. */
function totalCards(noneTone) {
  const { change, allReachable } = report;
  const recordsOf = name => tabs.find(tab => tab.name === name)?.records ?? [];
  const excusedOf = family => ['known', 'suppressed', 'helpers'].flatMap(name => {
    const count = recordsOf(name).filter(record => record.family === family).length;
    return count > 0 ? [`${grouped(count)} ${name === 'helpers' ? 'in system helpers' : name}`] : [];
  }).join(', ');

  /** `describe(records)` gives a figure and a detail. What is excused is never passed over as none. */
  const fault = (name, label, family, describe, { isAlwaysShown = false, measure } = {}) => {
    const [records, others] = [recordsOf(name), excusedOf(family)];
    if (records.length > 0) {
      const [figure, detail] = describe(records);
      return totalCard(name, label, figure, others ? `${detail}; also ${others}` : detail, 'bad', measure && { measure, zoom: '' });
    }
    if (others) return totalCard(name, label, 'Only excused', others, 'excused');
    if (noneChecked) return isAlwaysShown && totalCard(name, label, 'Unknown', 'nothing was checked', 'warning');
    const isPartial = processes.some(process => process.unchecked);
    return isAlwaysShown && totalCard(name, label, '0', isPartial ? 'in what was checked' : 'none seen', noneTone);
  };
  const errors = records => [grouped(records.length), [...new Set(records.map(record => record.title))].join(', ')];
  const blocks = noun => records => [sizeOf(totalOf(records)), `${counted(records.length, noun)}, ${blocksOf(totalOf(records))}`];
  const resources = records => [grouped(totalOf(records).blocks),
    groupsOf(records, record => record.noun).map(group => blocksOf(totalOf(group), group[0].noun)).join(', ')];
  const excusedCard = ({ name, label, records }) => totalCard(name, label, grouped(records.length), countsByFamily(records), 'excused');

  return [
    change && totalCard('growth', 'Growth', sizeOf(change.grown),
                        `${counted(change.sites.length, 'site')}; whole heap ${sizeOf(change.net)}`,
                        change.sites.length > 0 ? 'warning' : noneTone, { measure: 'growth', zoom: '' }),
    change?.leaks.length > 0 && totalCard('new-leaks', 'New leaks', ...blocks('site')(change.leaks), 'bad'),
    fault('heap-errors', 'Heap errors', 'heap error', errors),
    fault('bad-frees', 'Bad frees', 'bad free', errors, { isAlwaysShown: true }),
    fault('leaks', 'Leaked', 'leak', blocks('leak'), { isAlwaysShown: true, measure: 'leaked' }),
    fault('resources', 'Resources left', 'resource record', resources),
    fault('kept', 'Still reachable', 'reachable record', blocks('record')),
    tabs.filter(tab => tab.tone === 'excused').map(excusedCard),
    allReachable.blocks > 0 && totalCard('reachable', 'Reachable', sizeOf(allReachable),
      `${blocksOf(allReachable)}, not leaked`, 'plain', { measure: 'reachable', zoom: '' }),
  ];
}

function showSummary() {
  const wrong = troubles();
  showVerdict(wrong);
  refill(byId('command'), processes[0].command,
         commands.length > 1 && element('span.faint', ` and ${counted(commands.length - 1, 'other command')}`));
  refill(byId('summary'), report.summary.map(line => element('p', line)));
  refill(byId('totals'), totalCards(wrong.length > 0 ? 'excused' : 'good'));
}
