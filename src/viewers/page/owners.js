// Who owns whom: roots, and under each the sites of the blocks that it keeps. A row counts all that is under it.

function showOwners(container, members, measure) {
  const root = TreeNode.root('', members, ownerPath, ownerKey);
  const list = (parent, opensFirst) => {
    const rows = element('div');
    appendPaged(rows, parent.children, (node, i) => row(node, opensFirst && i === 0), 12);
    return rows;
  };
  const row = (node, open) => {
    const cells = [node.step.isRoot ? element('strong.clip', { title: node.step.name }, node.step.name)
                                    : siteCells(node.step.stack),
                   sizeCell(node.bytes, measure === 'growth' ? '+' : '')].flat();
    const look = { style: `--share:${percent(node.bytes, root.bytes)}` };
    if (node.children.length === 0) return element('div.leaf', look, cells);
    return disclosure('owner', element('summary', look, cells), () => list(node, open), open);
  };
  container.className = measure;
  container.replaceChildren(members.length > 0 ? list(root, true) : element('p.empty', 'Nothing to show.'));
}
