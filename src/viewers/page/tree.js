// Samples, gathered into a tree by their paths. A node's children are found when they are first asked for, so only
// what is on the screen costs anything.

class TreeNode {
  /** `pathOf(sample)` is a list of steps, each like a frame. Steps with one `keyOf` share a node. */
  static root(name, members, pathOf, keyOf) {
    return new TreeNode({ pathOf, keyOf }, null, remark(name), members, 0);
  }

  constructor(rules, parent, step, members, depth) {
    Object.assign(this, { rules, parent, step, members, depth });
    this.bytes = sumOf(members, sample => sample.bytes);
    this.blocks = sumOf(members, sample => sample.blocks);
  }

  /** Largest first. */
  get children() {
    if (this.found) return this.found;
    const groups = new Map();
    for (const sample of this.members) {
      const step = this.rules.pathOf(sample)[this.depth];
      if (!step) continue;
      const key = this.rules.keyOf(step);
      if (!groups.has(key)) groups.set(key, { step, members: [] });
      groups.get(key).members.push(sample);
    }
    this.found = [...groups.values()]
      .map(({ step, members }) => new TreeNode(this.rules, this, step, members, this.depth + 1))
      .sort((one, other) => other.bytes - one.bytes);
    return this.found;
  }
}

function remembered(compute) {
  const known = new Map();
  return key => known.get(key) ?? known.set(key, compute(key)).get(key);
}

/** The path of a sample by its calls. */
function callPath(innermostFirst, withLibrary) {
  const cut = remark('(deeper calls not recorded)');
  const pathOfStack = remembered(number => {
    const stack = stacks[number];
    if (!stack?.calls.length) return [noStack];
    const nearest = nearestOrigin(stack);
    const path = stack.calls.filter(frame => withLibrary || frame.origin === nearest);
    if (stack.truncated && !path.some(frame => frame.name === 'main')) path.push(cut);
    return innermostFirst ? path : path.reverse();
  });
  return sample => pathOfStack(sample.stack);
}

/** The path of a sample by who keeps it: a root, and then the site of each block on the way. */
const ownerPath = (() => {
  const rootStep = remembered(holder => ({ ...remark(report.holders[holder] ?? 'nothing: leaked'), isRoot: true }));
  const siteStep = remembered(stack => ({ ...landmarkOf(stack), frame: landmarkOf(stack), stack }));
  return remembered(sample => [rootStep(sample.holder), ...sample.chain.map(siteStep), siteStep(sample.stack)]);
})();

const ownerKey = step => `${step.name}\n${step.place}\n${stacks[step.stack]?.label}`;
