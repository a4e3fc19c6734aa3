// The top of the page: the verdict, the text's own summary and the totals. No search narrows it.

/** Each thing that went wrong, as words and a tone, worst first. A crash or a failure has no part in the verdict. */
function troubles() {
  const { change, crashes, hasFindings, isDiff, isIncomplete } = report;
  const hasCrashed = crashes.some(crash => crash.isFault) || processes.some(process => process.ending === 'crashed');
  const failures = commands.filter(process => process.ending === 'failed');
  return [
    hasCrashed && ['Crashed', 'bad'],
    hasFindings && ['Findings', 'bad'],
    isIncomplete && [noneChecked ? 'Not checked' : 'Not fully checked', 'warning'],
    failures.length > 0 &&
      [soleCommand ? `The program ${soleCommand.state}` : `${counted(failures.length, 'command')} failed`, 'warning'],
    isDiff && change.sites.length > 0 && ['Grew', 'warning'],
  ].filter(Boolean);
}

function showVerdict(wrong) {
  const hasExcuses = report.findings.length > 0 || uncheckedProcesses.length > 0;
  const allIsWell = report.isDiff ? 'Nothing grew' : hasExcuses ? 'Passed, with some excused' : 'Clean';
  const badges = [...(wrong.length > 0 ? wrong : [[allIsWell, 'good']]),
                  ...(report.isDiff ? [[`Diff of ${report.change.moments.length} snapshots`, 'plain']] : [])];
  refill(byId('verdict'), badges.map(([words, tone]) => element(`span.badge.${tone}`, words)));
  byId('summary-section').className = badges[0][1];
  document.title = `${badges[0][0]}: ${processes[0].command} - backtrack`;
}

function showSummary() {
  const wrong = troubles();
  showVerdict(wrong);
  refill(byId('command'), processes[0].command,
         commands.length > 1 && element('span.faint', ` and ${counted(commands.length - 1, 'other command')}`));
  refill(byId('summary'), report.summary.map(line => element('p', line)));
  refill(byId('totals'), totalCards(wrong.length > 0 ? 'excused' : 'good'));
}
