// Puts the page together, and keeps its parts in step with the controls.

function setUpTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)');
  const root = document.documentElement;
  const follow = () => { root.dataset.theme = system.matches ? 'dark' : 'light'; };
  follow();
  system.onchange = follow;
  byId('theme').onclick = () => { root.dataset.theme = root.dataset.theme === 'dark' ? 'light' : 'dark'; };
}

function showSummary() {
  const { change, leaked, reachable, suppressed, processes } = report;
  const verdicts = { clean: ['No leaks, no bad frees', 'clean'], findings: ['Findings', 'leaked'],
                     incomplete: ['Not fully checked', 'growth'] };
  const [words, tone] = report.isDiff ? [`Diff of ${change.moments.length} snapshots`, 'reachable'] : verdicts[report.verdict];
  byId('verdict').textContent = words;
  byId('verdict').classList.add(tone);
  byId('command').textContent = byId('command').title = processes[0].command;
  document.title = `backtrack: ${processes[0].command}`;

  const total = (label, figure, detail, look) =>
    element(`div.total.${look}`, element('span', label), element('strong', figure), element('span', detail));
  const checked = processes.some(process => !process.unchecked);
  const badFrees = report.badFrees.length;
  const newlyLeaked = change?.leaked.bytes > 0 ? `, ${size(change.leaked.bytes)} new` : '';
  fill(byId('totals'), {}, [
    change && total('Growth', plus(change.grown.bytes) + size(change.grown.bytes),
                    `at ${counted(change.sites.length, 'site')}; whole heap ${plus(change.net.bytes)}${size(change.net.bytes)}`,
                    change.grown.bytes > 0 ? 'growth' : 'clean'),
    checked ? total('Leaked', size(leaked.bytes), `in ${counted(leaked.blocks, 'block')}${newlyLeaked}`,
                    leaked.blocks > 0 ? 'leaked' : 'clean')
            : total('Leaked', 'Unknown', 'nothing was checked', 'growth'),
    checked && total('Reachable', size(reachable.bytes), `in ${counted(reachable.blocks, 'block')}`, 'reachable'),
    (checked || badFrees > 0) &&
      total('Bad frees', grouped(badFrees), badFrees > 0 ? 'see the findings' : 'none seen', badFrees > 0 ? 'leaked' : 'clean'),
    report.heapErrors.length > 0 && total('Heap errors', grouped(report.heapErrors.length), 'see the findings', 'leaked'),
    report.resources.length > 0 && total('Resources left', grouped(report.resources.length), 'see the findings', 'leaked'),
    suppressed.blocks > 0 && total('Suppressed', size(suppressed.bytes), `in ${counted(suppressed.blocks, 'block')}`, ''),
  ]);
  appendPaged(byId('notes'), report.notes, note => element('li', note), 4);
  appendPaged(byId('processes'), processes, processRow, 10);
}

class Explorer {
  static wholes = { leaked: 'all leaked', reachable: 'all reachable', growth: 'growth and new leaks' };

  constructor() {
    const preferred = report.isDiff ? ['growth', 'leaked', 'reachable'] : ['leaked', 'growth', 'reachable'];
    const offered = preferred.filter(measure => samples[measure].length > 0);
    const labels = { leaked: 'Leaked', reachable: 'Reachable', growth: 'Growth' };
    this.measure = offered[0] ?? preferred[0];
    this.order = 'callers';
    this.kind = Object.keys(findingKinds)[0];
    this.search = new Search('');
    this.flame = new Flame(byId('flame'), byId('flame-detail'));

    choice(byId('measure'), Object.fromEntries(offered.map(measure => [measure, labels[measure]])), this.measure, measure => {
      this.measure = measure;
      this.showMatches();
      this.showFlame();
    });
    choice(byId('order'), { callers: 'By caller', sites: 'By site', holders: 'By holder' }, this.order, order => {
      this.order = order;
      this.showFlame();
    });
    byId('library').onchange = byId('narrow').onchange = () => this.showFlame();
    this.setUpSearch();
    this.showMatches();
    this.showFlame();
    this.showKinds();
  }

  setUpSearch() {
    const input = byId('search');
    input.oninput = () => {
      clearTimeout(this.typing);
      this.typing = setTimeout(() => this.lookFor(input.value), 80);
    };
    input.addEventListener('keydown', event => event.key === 'Enter' && byId('flame').focus());
    document.addEventListener('keydown', event => {
      if (event.key !== '/' || event.target === input || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      input.focus();
      input.select();
    });
  }

  lookFor(text) {
    this.search = new Search(text);
    this.showMatches();
    if (byId('narrow').checked) this.showFlame();
    else this.flame.highlight(this.search);
    this.showKinds();
  }

  showMatches() {
    const all = samples[this.measure];
    this.matches = all.filter(sample => this.search.findsSample(sample));
    const [bytes, whole] = [this.matches, all].map(some => sumOf(some, sample => sample.bytes));
    byId('narrow-label').hidden = !this.search.text;
    byId('matched').textContent = !this.search.text ? ''
      : this.matches.length > 0 ? `Matches: ${size(bytes)}, ${percent(bytes, whole)}` : 'No matches';
    byId('owners-measure').textContent = Explorer.wholes[this.measure];
    showOwners(byId('owners'), this.matches, this.measure);
  }

  showFlame() {
    const members = byId('narrow').checked ? this.matches : samples[this.measure];
    const byHolder = this.order === 'holders';
    const pathOf = byHolder ? ownerPath : callPath(this.order === 'sites', byId('library').checked);
    byId('library').disabled = byHolder;
    this.flame.show(TreeNode.root(Explorer.wholes[this.measure], members, pathOf, byHolder ? ownerKey : step => step.name),
                    this.measure, this.search);
  }

  showKinds() {
    const labels = Object.entries(findingKinds).map(([name, kind]) =>
      [name, `${kind.label} ${grouped(findingsThatMatch(kind, this.search).length)}`]);
    const show = kind => showFindings(byId('findings'), findingKinds[this.kind = kind], this.search);
    choice(byId('kind'), Object.fromEntries(labels), this.kind, show);
    show(this.kind);
  }
}

function setUpTimeline() {
  if (!report.change) return null;
  byId('timeline-section').hidden = false;
  const timeline = new Timeline(byId('timeline'), byId('legend'), report.change);
  if (timeline.growing.length > 0) {
    choice(byId('timeline-scope'), { everything: 'Whole heap', growing: 'Only what grew' }, 'everything',
           scope => timeline.setScope(scope));
  }
  timeline.draw();
  return timeline;
}

setUpTheme();
showSummary();
const explorer = new Explorer();
const timeline = setUpTimeline();
addEventListener('resize', () => {
  explorer.flame.draw();
  timeline?.draw();
});
