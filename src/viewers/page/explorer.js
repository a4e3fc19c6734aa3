// The flame graph with its controls, and the tree of owners, which shows the same measure.

class Explorer {
  constructor() {
    this.flame = new Flame(byId('flame'), byId('flame-detail'), node => view.go({ zoom: node.locator }));
    for (const key of ['library', 'only']) byId(key).onchange = () => view.go({ [key]: byId(key).checked ? '1' : '' });
    addEventListener('resize', () => this.measure && this.flame.draw());

    const ofSamples = ['measure', 'process', 'search'];
    const ofTree = [...ofSamples, 'order', 'library', 'only'];
    view.watch(ofSamples, () => this.chooseSamples());
    view.watch(ofTree, () => this.measure && this.buildTree());
    view.watch([...ofTree, 'zoom'], () => this.measure && this.zoom());
  }

  zoom() { this.flame.show(this.root.locate(view.state.zoom, this.samples), this.whole); }

  chooseSamples() {
    const offered = offeredMeasures();
    const measure = this.measure = chosenMeasure(offered);
    byId('flame-section').hidden = byId('owners-section').hidden = !measure;
    if (!measure) return;
    choice(byId('measure'), offered.map(({ name, label }) => [name, label]), measure.name,
           name => view.go({ measure: name, zoom: '' }));
    byId('flame').className = byId('owners').className = measure.tone;

    const search = Search.current;
    this.samples = measure.samples();
    this.matches = this.samples.filter(sample => search.findsSample(sample));
    this.whole = { name: `all ${measure.what}`, weight: totalOf(this.samples)[measure.unit] };
    this.nameOfMatches = search.text ? `${measure.what} that match “${search.typed.trim()}”` : this.whole.name;
    refill(byId('matched'), search.text && element('span.about-search', this.describeMatches(search)));

    byId('owners-section').hidden = !measure.hasHolders || this.matches.length === 0;
    refill(byId('owners-caption'), element('span.about-search', this.nameOfMatches));
    showOwners(byId('owners'), measure.hasHolders ? this.matches : []);
  }

  /** What matching calls allocated is what their frames show. What is only held through a match is told apart. */
  describeMatches(search) {
    const { unit } = this.measure;
    const share = samples => `${figureOf(totalOf(samples), unit)} (${percent(totalOf(samples)[unit], this.whole.weight)})`;
    const allocated = this.matches.filter(sample => search.findsAllocation(sample));
    const held = this.matches.filter(sample => !search.findsAllocation(sample));
    const parts = [];
    if (allocated.length > 0) parts.push(`${share(allocated)} allocated under a match`);
    if (held.length > 0) parts.push(`${share(held)}${allocated.length > 0 ? ' more' : ''} held through a match`);
    return parts.length > 0 ? `Of ${this.whole.name}: ${parts.join(', and ')}.` : 'Nothing in this graph matches.';
  }

  buildTree() {
    const { hasHolders, unit } = this.measure;
    const orders = [['callers', 'By caller'], ['sites', 'By site'], ...(hasHolders ? [['holders', 'By holder']] : [])];
    const [chosen] = orders.find(([name]) => name === view.state.order) ?? orders[0];
    choice(byId('order'), orders, chosen, order => view.go({ order, zoom: '' }));

    const canNarrow = Boolean(Search.current.text) && this.matches.length > 0;
    byId('only-label').hidden = !canNarrow;
    byId('library-label').hidden = chosen === 'holders';
    for (const key of ['library', 'only']) byId(key).checked = Boolean(view.state[key]);

    const order = chosen === 'holders' ? holderOrder : callOrder(chosen === 'sites', Boolean(view.state.library));
    this.root = canNarrow && view.state.only ? TreeNode.root(this.nameOfMatches, this.matches, order, unit)
                                             : TreeNode.root(this.whole.name, this.samples, order, unit);
  }
}
