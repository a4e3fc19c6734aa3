// Samples, gathered into a tree by their paths. A node's children are found when they are first asked for, so only
// what is on the screen costs anything.
//
// A path is a list of steps, each like a frame, and steps with one `key` share a node. An order has `pathOf(sample)`,
// and `ranksOf(sample)`: the number that each of those steps would have if no frame were left out.

class TreeNode {
  /** `unit` is that by which amounts are weighed: `bytes` or `blocks`. */
  static root(name, members, order, unit) {
    return new TreeNode({ order, unit }, null, pseudoFrame(name), members, 0);
  }

  constructor(tree, parent, step, members, depth) {
    Object.assign(this, { tree, parent, step, members, depth, amount: totalOf(members) });
    this.weight = this.amount[tree.unit];
  }

  /** Heaviest first. */
  get children() {
    const stepOf = sample => this.tree.order.pathOf(sample)[this.depth];
    return this.found ??= groupsOf(this.members.filter(stepOf), sample => stepOf(sample).key)
      .map(members => new TreeNode(this.tree, this, stepOf(members[0]), members, this.depth + 1))
      .sort((one, other) => other.weight - one.weight);
  }

  /** A node that stands for some neighbours among the children. */
  bundle(children) {
    const members = children.flatMap(child => child.members);
    const node = new TreeNode(this.tree, this, pseudoFrame(`${grouped(children.length)} small`), members, this.depth);
    return Object.assign(node, { isBundle: true, found: children });
  }

  /** The places in this node's function, each with its samples, heaviest first. */
  get places() {
    if (!this.parent || this.isBundle) return [];
    const stepOf = sample => this.tree.order.pathOf(sample)[this.depth - 1];
    return groupsOf(this.members, sample => stepOf(sample).place)
      .map(members => ({ step: stepOf(members[0]), amount: totalOf(members) }))
      .sort((one, other) => other.amount[this.tree.unit] - one.amount[this.tree.unit]);
  }

  /** Names the node by a sample and a rank in its path, which hold whether or not library frames are shown. */
  get locator() {
    if (!this.parent) return '';
    if (this.isBundle) return `${this.children[0].locator}.${this.children.length}`;
    const { order, unit } = this.tree;
    const heaviest = this.members.reduce((most, sample) => (sample.amount[unit] > most.amount[unit] ? sample : most));
    return `${heaviest.number}.${order.ranksOf(heaviest)[this.depth - 1]}`;
  }

  /** From the root: the node that a locator names, or else the nearest above it. `samples` are all of the measure's. */
  locate(locator, samples) {
    const [number, rank, bundled] = locator.split('.').map(Number);
    const sample = locator && samples[number];
    if (!sample) return this;
    const ranks = this.tree.order.ranksOf(sample);
    let node = this;
    for (const [depth, step] of this.tree.order.pathOf(sample).entries()) {
      const child = ranks[depth] <= rank && node.children.find(candidate => candidate.step.key === step.key);
      if (!child) break;
      node = child;
    }
    if (!(bundled > 1) || !node.parent) return node;
    const first = node.parent.children.indexOf(node);
    return node.parent.bundle(node.parent.children.slice(first, first + bundled));
  }
}

/** Samples by their calls. Frames of one function share a node, whatever their lines. */
function callOrder(innermostFirst, withLibrary) {
  const cut = pseudoFrame('(outer calls not recorded)');
  const unlisted = pseudoFrame('(sites not listed)');
  const trail = number => {
    const stack = stacks[number];
    if (!stack?.calls.length) return [[stack ? noStack : unlisted, 0]];
    const isOwn = fold => !fold || fold.kind === 'repeated';
    const positions = [...stack.calls.keys()].filter(i => withLibrary || isOwn(foldAt(stack, i)));
    const steps = [...positions.map(i => [stack.calls[i], i]), ...(stack.isCut ? [[cut, stack.calls.length]] : [])];
    return innermostFirst ? steps : steps.map(([step, i]) => [step, stack.calls.length - i]).reverse();
  };
  const pathOfStack = remembered(number => trail(number).map(([step]) => step));
  return { pathOf: sample => pathOfStack(sample.stack), ranksOf: sample => trail(sample.stack).map(([, rank]) => rank) };
}

/** Samples by who keeps them: a root, and then the site of each block on the way. */
const holderOrder = (() => {
  const rootStep = remembered(holder => ({ ...pseudoFrame(report.holders[holder] ?? 'nothing: leaked'), isRoot: true }));
  const siteStep = remembered(stack => {
    const frame = landmarkOf(stack);
    return { ...frame, stack, key: [frame.key, frame.place, stacks[stack]?.label].join('\n') };
  });
  const pathOf = remembered(sample => [rootStep(sample.holder), ...sample.chain.map(siteStep), siteStep(sample.stack)]);
  return { pathOf, ranksOf: sample => [...pathOf(sample).keys()] };
})();
