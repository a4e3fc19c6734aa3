// Who owns whom: roots, and under each the sites of the blocks that it keeps. A row counts all that is under it.

function showOwners(container, members) {
  const root = TreeNode.root('', members, holderOrder, 'bytes');
  const list = (parent, opensFirst) =>
    element('div', pagedRows(parent.children, (node, i) => row(node, opensFirst && i === 0), 12));
  const row = (node, open) => {
    const cells = [node.step.isRoot ? element('strong', node.step.name) : siteCell(node.step.stack), sizeCell(node.amount)];
    const look = { style: `--share:${percent(node.weight, root.weight)}` };
    if (node.children.length === 0) return element('div.leaf', look, cells);
    return disclosure('owner', element('summary', look, cells), () => list(node, open), open);
  };
  refill(container, list(root, true));
}
