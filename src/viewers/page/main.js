// Puts the page together.

setUpTheme();
showSummary();
// Findings come first, but a diff is about what grew. A profile's plot goes with its flame graphs.
if (report.isDiff) byId('flame-section').after(byId('findings-section'));
else if (processes.some(process => process.profile)) byId('flame-section').before(byId('memory-section'));

for (const list of lists) view.watch(list.isWanted ? ['search', 'id'] : ['search'], () => showList(list));
view.watch(['id', 'tab', 'search'], showFindings);
if (report.change) setUpTimeline(report.change);
if (measuredProcesses.length > 0) setUpMemory();
new Explorer();
setUpSearchBox();
view.watch(['id', 'search'], revealWantedRecord);
