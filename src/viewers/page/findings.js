// The records of the report, each of which opens to show its stacks and source lines.

function callCells(frame, isLandmark) {
  const weight = isLandmark ? 'landmark' : '';
  return [element(`span.name.clip.${weight}`, { title: frame.signature }, frame.signature ? frame.name : '(no name)'),
          element('span.place.clip', { title: frame.path }, frame.place),
          element(`code.clip.${weight}`, { title: frame.source }, frame.source)];
}

function stackTable(number) {
  const stack = stacks[number];
  const table = element('div.calls');
  const draw = withLibrary => {
    const nearest = nearestOrigin(stack);
    const shown = stack.calls.map(frame => withLibrary || frame.origin === nearest);
    const folded = shown.filter(isShown => !isShown).length;
    table.replaceChildren(...stack.calls.flatMap((frame, i) => (shown[i] ? callCells(frame, i === stack.landmark) : [])));
    if (stack.calls.length === 0) table.append(element('span.aside', 'No stack was recorded.'));
    else if (stack.truncated) table.append(element('span.aside', 'Cut here. --depth and --free-depth keep more.'));
    if (folded === 0 && !withLibrary) return;
    const toggle = element('button.aside', { type: 'button' },
                           withLibrary ? 'Hide library frames' : `Show ${counted(folded, 'library frame')}`);
    toggle.onclick = () => {
      draw(!withLibrary);
      table.lastChild.focus();
    };
    table.append(toggle);
  };
  draw(false);
  return table;
}

const titled = (title, content) => (content ? [element('h3', title), content] : []);

function pagedList(selector, items, render) {
  const list = element(selector);
  appendPaged(list, items, render, 8);
  return items.length > 0 && list;
}

function holderChain([holder, bytes, chain], sign) {
  const links = chain.flatMap(link => [element('span.faint', '→'),
                                       element('span.link.clip', siteCells(link).flatMap(cell => [cell, ' ']))]);
  return element('div.chain', element('span.link.root.clip', report.holders[holder]), links,
                 element('span.faint', `→ ${sign}${size(bytes)} of these`));
}

function sparkline(sizes) {
  const peak = Math.max(...sizes);
  const points = sizes.map((bytes, i) => `${1 + 54 * i / (sizes.length - 1)},${15 - 14 * bytes / peak}`).join(' ');
  return shape('svg', { class: 'spark', width: 56, height: 16, 'aria-hidden': true }, shape('polyline', { points }));
}

function aboutRecord({ id, processes }, text) {
  const pids = report.processes.length > 1 && processes?.map(number => report.processes[number].pid);
  const where = !pids ? '' : pids.length > 5 ? ` In ${grouped(pids.length)} processes.` : ` In pid ${pids.join(', ')}.`;
  return element('p', `${text}${where} Id `, element('code', { title: id }, id.slice(0, report.idLength)));
}

/** A leak, a reachable record, or the growth of either. */
function blocksFinding(record, measure, open) {
  const sign = record.sizes ? '+' : '';
  const blocks = `${sign && plus(record.blocks)}${counted(record.blocks, 'block')}`;
  const summary = element('summary', sizeCell(record.bytes, sign), siteCells(record.stack), element('span.end', blocks),
                          record.sizes && sparkline(record.sizes));
  const now = record.sizes ? `, now ${size(record.sizes.at(-1))}` : '';
  const owned = ([stack, bytes, count]) => disclosure('owned',
    element('summary', sizeCell(bytes), siteCells(stack), element('span.faint', counted(count, 'block'))),
    () => stackTable(stack), false);
  return disclosure(`finding.${measure}`, summary, () => element('div.body',
    aboutRecord(record, `${sign}${grouped(record.bytes)} B in ${blocks}${now}.`),
    titled('Allocated', stackTable(record.stack)),
    titled('Held by', pagedList('div', record.holders ?? [], holder => holderChain(holder, sign))),
    titled('Owns', pagedList('div', record.owns ?? [], owned))), open);
}

/** A bad free, a heap error or a resource. `stacks` has a title and a stack, or null, for each thing that happened. */
function errorFinding(error, site, stacks, open) {
  const summary = element('summary', element('span.size', error.title), siteCells(site));
  return disclosure('finding.leaked', summary, () => element('div.body',
    aboutRecord(error, `${error.title}: ${error.text}${error.thread && `, in thread "${error.thread}"`}.`),
    error.advice ? [element('p', error.advice)] : [],
    ...stacks.map(([title, stack]) => titled(title, stack !== null && stackTable(stack)))), open);
}

const badFreeFinding = (bad, open) => errorFinding(bad, bad.stack,
  [[bad.freed === null ? 'Freed' : 'Freed again', bad.stack], ['First freed', bad.freed], ['Allocated', bad.allocated]], open);

const heapErrorFinding = (error, open) => errorFinding(error, error.site,
  [[error.event, error.stack], ['Freed', error.freed], ['Allocated', error.allocated]], open);

/** The kinds that the report has any of, with the most pressing first. */
const findingKinds = (() => {
  const ofBlocks = measure => (record, open) => blocksFinding(record, measure, open);
  const growth = { label: 'Growth', records: report.change?.sites, render: ofBlocks('growth') };
  const leaks = { label: 'Leaks', records: report.leaks, render: ofBlocks('leaked') };
  const newLeaks = { label: 'New leaks', records: report.change?.leaks, render: ofBlocks('leaked') };
  const badFrees = { label: 'Bad frees', records: report.badFrees, render: badFreeFinding };
  const heapErrors = { label: 'Heap errors', records: report.heapErrors, render: heapErrorFinding };
  const resources = { label: 'Resources', records: report.resources,
                      render: (left, open) => errorFinding(left, left.stack, [['Made', left.stack]], open) };
  const kept = { label: 'Still reachable', records: report.kept, render: ofBlocks('leaked') };
  const reachable = { label: 'Reachable', records: report.held, render: ofBlocks('reachable') };
  const kinds = report.isDiff ? { growth, newLeaks, heapErrors, leaks, badFrees, resources, reachable }
                              : { heapErrors, leaks, badFrees, resources, kept, growth, reachable };
  return Object.fromEntries(Object.entries(kinds).filter(([, kind]) => kind.records?.length > 0));
})();

function findingsThatMatch({ records }, search) {
  return records.filter(record => !search.text || record.id.startsWith(search.text) ||
    [record.stack, record.freed, record.allocated].some(stack => search.findsStack(stack)) ||
    record.owns?.some(([stack]) => search.findsStack(stack)) ||
    record.holders?.some(([holder, , chain]) => search.findsHolder(holder, chain)));
}

function showFindings(container, kind, search) {
  const records = kind ? findingsThatMatch(kind, search) : [];
  container.replaceChildren();
  appendPaged(container, records, (record, i) => kind.render(record, i === 0), 20);
  if (records.length === 0) container.append(element('p.empty', kind ? 'None of these matches the search.' : 'Nothing was found.'));
}

function processRow({ pid, command, state, leaked, unchecked, crash }) {
  return element('div.process',
    element('div', element('span.place', String(pid)), element('code.clip', { title: command }, command),
            element('span.faint.end', leaked > 0 ? `${state}, ${size(leaked)} leaked` : state)),
    unchecked && element('p', `Not checked: ${unchecked}`),
    titled('Where the signal struck', crash !== undefined && stackTable(crash)));
}
